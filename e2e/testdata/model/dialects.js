// How each vendor's API words a step. Every answer counts 1000 tokens in and 100 out.
'use strict';

const message = (step) => step.Text || { 401: 'Invalid API key', 429: 'Rate limit reached' }[step.Status] || 'Scripted failure';
const toolNames = (tools) => (tools ?? []).flatMap((tool) => [tool.name, ...toolNames(tool.functionDeclarations ?? tool.tools)]);
const offered = (...names) => (question) => toolNames(question.tools).find((name) => names.includes(name));

const anthropic = {
  path: /^\/v1\/messages$/,
  shellTool: offered('Bash', 'bash'),
  error: (step) => ({
    type: 'error',
    error: { type: { 401: 'authentication_error', 429: 'rate_limit_error' }[step.Status] ?? 'invalid_request_error', message: message(step) },
  }),
  events(step, tool, id, model) {
    const input = step.Input || JSON.stringify({ command: step.Shell, description: 'A scripted command' });
    const isCall = step.Shell || step.Tool;
    const [block, delta] = isCall
      ? [{ type: 'tool_use', id, name: step.Tool || tool, input: {} }, { type: 'input_json_delta', partial_json: input }]
      : [{ type: 'text', text: '' }, { type: 'text_delta', text: step.Text }];
    return [
      { type: 'message_start', message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage: { input_tokens: 1000, output_tokens: 0 } } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: isCall ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 100 } },
      { type: 'message_stop' },
    ];
  },
};

const openAI = {
  path: /^\/v1\/responses$/,
  shellTool: offered('exec_command'),
  error: (step) => ({ error: { message: message(step) } }),
  events(step, tool, id) {
    const item = step.Shell
      ? { type: 'function_call', call_id: id, name: tool, arguments: JSON.stringify({ cmd: step.Shell }) }
      : { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text: step.Text }] };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage: { input_tokens: 1000, output_tokens: 100, total_tokens: 1100 } } },
    ];
  },
};

const google = {
  path: /:(streamG|g)enerateContent$/,
  shellTool: offered('run_shell_command', 'bash'),
  error: (step) => ({
    error: { code: step.Status, status: { 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED' }[step.Status] ?? 'INVALID_ARGUMENT', message: message(step) },
  }),
  events: (step, tool) => [{
    candidates: [{
      content: { role: 'model', parts: [step.Shell ? { functionCall: { name: tool, args: { command: step.Shell, description: 'A scripted command' } } } : { text: step.Text }] },
      finishReason: 'STOP',
    }],
    usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 100, totalTokenCount: 1100 },
  }],
};

module.exports = [anthropic, openAI, google];
