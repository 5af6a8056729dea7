// A plugin that leaves opencode's events for report.js, in the words of the other agents' hooks.
import fs from 'node:fs';

let count = 0;
function report(hook, fields) {
  const file = `/sandbox/reports/${process.pid}-${String(count++).padStart(9, '0')}`;
  try {
    fs.writeFileSync(file, JSON.stringify({ hook_event_name: hook, session_id: String(process.pid), ...fields }));
    fs.renameSync(file, `${file}.json`);
  } catch {
    // The status is worth no error on the user's screen.
  }
}

export const ReportStatus = async () => {
  // This was set only so that opencode, when offline, would not wait for minutes to load a plugin.
  delete process.env.npm_config_fetch_retries;
  const subagents = new Set();
  const reportedParts = new Set();
  let isAsking = false;

  function reportPart(part, fields) {
    const isNew = () => !reportedParts.has(part.id) && reportedParts.add(part.id);
    if (part.type === 'step-finish') report('Progress', { cost: part.cost });
    // Only the agent's own text has an end.
    if (part.type === 'text' && part.time?.end && !fields.agent_id && isNew()) report('Progress', { last_assistant_message: part.text });
    if (part.type === 'tool' && part.tool !== 'question' && part.state.status === 'running' && isNew()) {
      report('PreToolUse', { ...fields, tool_name: part.tool, tool_input: part.state.input });
    }
  }

  return {
    async event({ event: { type, properties = {} } }) {
      if (type === 'session.created' && properties.info?.parentID) subagents.add(properties.info.id);
      const fields = subagents.has(properties.sessionID) ? { agent_id: properties.sessionID } : {};
      if (type === 'message.part.updated') reportPart(properties.part, fields);
      if (type === 'session.status' && properties.status.type === 'busy' && !isAsking) report('PostToolUse', fields);
      if (type === 'session.error' && !fields.agent_id) report('Problem', { error: properties.error?.data?.message });
      if (type === 'session.idle') {
        isAsking = false;
        report('Stop', fields);
      }
      if (/^(question|permission)\./.test(type)) {
        isAsking = type.endsWith('.asked');
        report(isAsking ? 'PreToolUse' : 'PostToolUse', { tool_name: 'ask_user', tool_input: { questions: properties.questions } });
      }
    },
  };
};
