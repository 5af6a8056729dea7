// Sends the host what an interactive agent's hooks leave in /sandbox/reports. Not every turn has its
// hooks, such as one that fails or that the user cancels, so it watches the agent's own records too.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { inHome, readJSON } = require('./files.js');

const reportDir = '/sandbox/reports';
const maxText = 16000;
// A write to a pipe is kept whole only up to 4096 bytes, and the `sandbox` command writes to the same one.
const maxPiece = 4000;
const maxTranscriptRead = 4 << 20;
const retriesWorthTelling = 2;
const sentFields = ['hook_event_name', 'agent_id', 'tool_name', 'tool_input', 'last_assistant_message',
  'prompt_response', 'notification_type', 'cost', 'error'];

function send(report) {
  const fields = Object.fromEntries(sentFields.map((name) => [name, report[name]]));
  const data = Buffer.from(JSON.stringify(fields, (_, value) => (typeof value === 'string' ? value.slice(0, maxText) : value)));
  const pipe = fs.openSync(path.join(process.env.SANDBOX_CONTROL_DIR, 'requests'), fs.constants.O_RDWR);
  for (let at = 0; at < data.length; at += maxPiece) {
    const mark = at + maxPiece < data.length ? '+' : '=';
    fs.writeSync(pipe, Buffer.concat([Buffer.from(mark), data.subarray(at, at + maxPiece), Buffer.from('\n')]));
  }
  fs.closeSync(pipe);
}

// takeReports returns the hooks' reports in the order of their writing, and removes their files.
function takeReports() {
  const files = fs.readdirSync(reportDir).filter((name) => name.endsWith('.json')).sort().map((name) => path.join(reportDir, name));
  const reports = files.map((file) => ({ ...readJSON(file), time: fs.statSync(file).mtimeMs }));
  files.forEach((file) => fs.rmSync(file));
  return reports.sort((a, b) => a.time - b.time);
}

const sizeOf = (file) => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;

// takeLines returns the whole lines of a transcript since the last call.
function takeLines(transcript) {
  const size = sizeOf(transcript.file);
  const from = Math.max(transcript.offset, size - maxTranscriptRead);
  if (size <= from) return [];
  const [data, file] = [Buffer.alloc(size - from), fs.openSync(transcript.file)];
  fs.readSync(file, data, 0, data.length, from);
  fs.closeSync(file);
  transcript.offset = from + data.lastIndexOf('\n') + 1;
  return String(data).split('\n').slice(0, -1);
}

function reportStatus(setup, pid) {
  // An agent that this one starts with a tool has the same hooks, and is no part of the conversation.
  const nested = new Set();
  let latest = { hook_event_name: 'Idle', time: 0 }; // the conversation's last report
  let session;
  let transcript;
  let requests = 0; // to the API, since the last hook or answer

  function pass(report) {
    const isInTool = /^(PreToolUse|BeforeTool)$/.test(latest.hook_event_name);
    const isStart = report.hook_event_name === 'SessionStart';
    if (isStart && isInTool && report.session_id !== session) nested.add(report.session_id);
    if (nested.has(report.session_id)) return;
    send(report);
    if (report.agent_id) return;
    session = report.session_id;
    if (!isStart && report.hook_event_name !== 'Notification') latest = report;
    if (report.transcript_path && /^(UserPromptSubmit|BeforeAgent)$/.test(report.hook_event_name)) {
      transcript = { file: report.transcript_path, offset: sizeOf(report.transcript_path) };
    }
    requests = 0;
  }

  function passOwn(hook, error) {
    latest = { hook_event_name: hook, error, time: Date.now() };
    send(latest);
  }

  function readTranscript() {
    const matches = (line, pattern) => pattern && new RegExp(pattern).test(line);
    for (const line of takeLines(transcript)) {
      if (matches(line, setup.ending)) passOwn('Idle', JSON.parse(line).payload?.error?.message);
      if (matches(line, setup.problem)) send({ hook_event_name: 'Problem', error: JSON.parse(line).content });
      if (line.includes('"role":"assistant"')) requests = 0;
      if (matches(line, setup.request) && ++requests === retriesWorthTelling + 1) {
        send({ hook_event_name: 'Problem', error: 'Its requests to the API keep failing, and it is retrying' });
      }
    }
  }

  function readSession() {
    const record = readJSON(inHome(`${setup.sessions}/${pid}.json`));
    // Another container's agent can have the same process id, and so the same file.
    if (!record || record.sessionId !== session || record.statusUpdatedAt <= latest.time) return;
    const isIdle = /^(Idle|Stop|StopFailure)$/.test(latest.hook_event_name);
    if (record.status === 'idle' && !isIdle) passOwn('Idle');
    if (record.status === 'busy' && isIdle) passOwn('Busy');
  }

  function check() {
    try {
      takeReports().forEach(pass);
      if (transcript) readTranscript();
      if (setup.sessions) readSession();
    } catch {
      // A status that is lost must not end the agent.
    }
  }
  setInterval(check, 1000);
  try {
    fs.watch(reportDir, check).on('error', () => {});
  } catch {
    // The engine's machine has no watches left, and the interval will do.
  }
  return check;
}

module.exports = { reportStatus };
