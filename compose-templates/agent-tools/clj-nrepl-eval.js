#!/usr/bin/env node
// clj-nrepl-eval evaluates Clojure code in an nREPL server, in a session that lasts between calls.
'use strict';
const crypto = require('node:crypto');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');

const usage = `Usage: clj-nrepl-eval [OPTIONS] [CODE]

Evaluates CODE, or stdin. The namespace, *1 and *e last between calls.

  -H, --host HOST        default: $NREPL_HOST, or repl
  -p, --port PORT        default: $NREPL_PORT, or 7888
  -t, --timeout MS       interrupt the evaluation after this long; default: 120000
  -r, --reset-session    start a new session
  -d, --discover-ports   print the server's address, if it answers

Exits with 1 on an exception or without a server, 2 on bad usage, and 124 on a timeout.`;

function fail(code, message) {
  console.error(`clj-nrepl-eval: ${message}`);
  process.exit(code);
}

function encode(message) {
  const strings = Object.keys(message).sort().flatMap((key) => [key, message[key]]);
  return `d${strings.map((text) => `${Buffer.byteLength(text)}:${text}`).join('')}e`;
}

// decode returns the bencoded value at an offset and where it ends, or null if more is to come.
function decode(bytes, at) {
  if (at >= bytes.length) return null;
  const kind = String.fromCharCode(bytes[at]);
  if (kind === 'l' || kind === 'd') {
    const items = [];
    for (at++; bytes[at] !== 'e'.charCodeAt(0); ) {
      const item = decode(bytes, at);
      if (!item) return null;
      items.push(item.value);
      at = item.end;
    }
    const pairs = items.flatMap((key, i) => (i % 2 ? [] : [[key, items[i + 1]]]));
    return { value: kind === 'l' ? items : Object.fromEntries(pairs), end: at + 1 };
  }
  if (!/[i0-9]/.test(kind)) fail(1, 'the server does not speak nREPL; check --host and --port');
  const mark = bytes.indexOf(kind === 'i' ? 'e' : ':', at);
  if (mark < 0) return null;
  if (kind === 'i') return { value: Number(bytes.toString('utf8', at + 1, mark)), end: mark + 1 };
  const end = mark + 1 + Number(bytes.toString('utf8', at, mark));
  return end <= bytes.length ? { value: bytes.toString('utf8', mark + 1, end), end } : null;
}

// connect returns a function that sends a request and resolves to its replies, merged.
function connect(host, port) {
  const socket = net.connect(port, host);
  const handlers = new Map();
  let unread = Buffer.alloc(0);
  socket.on('error', (error) => fail(1, `no nREPL at ${host}:${port} (${error.code}); check that its service is running`));
  socket.on('end', () => fail(1, 'the nREPL closed the connection'));
  socket.on('data', (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    for (let reply; (reply = decode(unread, 0)); unread = unread.subarray(reply.end)) handlers.get(reply.value.id)?.(reply.value);
  });
  return (request, onReply) => new Promise((resolve) => {
    const id = request.id ?? crypto.randomUUID();
    let merged = { status: [] };
    handlers.set(id, (reply) => {
      onReply?.(reply);
      merged = { ...merged, ...reply, status: merged.status.concat(reply.status ?? []) };
      if (merged.status.includes('done')) resolve(merged);
    });
    socket.write(encode({ ...request, id }));
  });
}

// The saved session is gone from a server that has restarted.
async function openSession(send, file, reset) {
  const saved = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
  if ((await send({ op: 'ls-sessions' })).sessions?.includes(saved)) {
    if (!reset) return saved;
    await send({ op: 'close', session: saved });
  }
  const session = (await send({ op: 'clone' }))['new-session'];
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, session);
  return session;
}

function readOptions() {
  const text = (short) => ({ type: 'string', short });
  const flag = (short) => ({ type: 'boolean', short });
  const number = (name, value, max) =>
    /^\d+$/.test(value) && value > 0 && value <= max ? Number(value) : fail(2, `--${name} must be a number from 1 to ${max}, not "${value}"`);
  try {
    const { values, positionals } = parseArgs({ allowPositionals: true, options: {
      host: text('H'), port: text('p'), timeout: text('t'), 'reset-session': flag('r'), 'discover-ports': flag('d'), help: flag('h'),
    } });
    return {
      help: values.help, reset: values['reset-session'], discover: values['discover-ports'], code: positionals.join(' '),
      host: values.host || process.env.NREPL_HOST || 'repl',
      port: number('port', values.port ?? (process.env.NREPL_PORT || '7888'), 65535),
      timeout: number('timeout', values.timeout ?? '120000', 2 ** 31 - 1),
    };
  } catch (error) {
    return fail(2, `${error.message}\n\n${usage}`);
  }
}

async function main() {
  let { help, reset, discover, code, host, port, timeout } = readOptions();
  if (help) return console.log(usage);
  if (!code && !discover && !reset && !process.stdin.isTTY) code = await require('node:stream/consumers').text(process.stdin);
  if (!code.trim() && !discover && !reset) fail(2, `there is no code to evaluate\n\n${usage}`);

  const silence = setTimeout(() => fail(1, `the nREPL at ${host}:${port} does not answer`), 30000);
  const send = connect(host, port);
  if (discover) return send({ op: 'describe' }).then(() => console.log(`${host}:${port}`));
  const session = await openSession(send, path.join(os.homedir(), '.clj-nrepl-eval', encodeURIComponent(`${host}-${port}`)), reset);
  clearTimeout(silence);
  if (!code) return console.log('Started a new session');

  const id = crypto.randomUUID();
  let stopped = 0;
  // Code that is left running would hold up the session's next call.
  const interrupt = (exitCode, reason) => {
    stopped = exitCode;
    console.error(`clj-nrepl-eval: ${reason}; interrupting the evaluation`);
    send({ op: 'interrupt', session, 'interrupt-id': id });
    setTimeout(() => fail(exitCode, 'the session is still busy; go on with --reset-session'), 5000);
  };
  setTimeout(() => interrupt(124, `no result after ${timeout} ms, the --timeout`), timeout);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt(128 + os.constants.signals[signal], signal));

  const { status } = await send({ op: 'eval', id, session, code }, (reply) => {
    if (reply.out) process.stdout.write(reply.out);
    if (reply.err) process.stderr.write(reply.err);
    if (reply.value !== undefined) console.log(`=> ${reply.value}`);
    if (reply.status?.includes('need-input')) send({ op: 'stdin', session, stdin: '' }); // end of file
  });
  return stopped || Number(status.some((word) => /error|interrupted/.test(word)));
}

// A pipe may still be taking the output.
main().then(
  (code) => process.stdout.write('', () => process.stderr.write('', () => process.exit(code ?? 0))),
  (error) => fail(1, error.message),
);
