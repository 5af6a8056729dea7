// A scripted model API. POST /script adds steps, and GET /requests lists the requests that took one.
// It refreshes logins too, and /refreshes lists the tokens that were presented.
// Every other request is answered as Anthropic's, OpenAI's or Google's API would.
'use strict';
const http = require('node:http');
const https = require('node:https');
const zlib = require('node:zlib');
const { buffer } = require('node:stream/consumers');
const dialects = require('./dialects.js');
const tokens = require('./tokens.js');

const steps = [];
const requests = [];

function sendJSON(response, status, value, headers) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(value));
}

function nextStep(body) {
  const at = steps.findIndex((step) => body.includes(step.When ?? ''));
  if (at < 0) return { Status: 400, Text: 'the script has no more steps' };
  return steps[at].Forever ? steps[at] : steps.splice(at, 1)[0];
}

async function answer(request, response) {
  const raw = await buffer(request);
  const body = String(request.headers['content-encoding'] === 'zstd' ? zlib.zstdDecompressSync(raw) : raw);
  const path = request.url.split('?')[0];
  if (path === '/script') return sendJSON(response, 200, steps.push(...JSON.parse(body)));
  if (path === '/requests') return sendJSON(response, 200, requests);
  if (path === '/refreshes') return sendJSON(response, 200, tokens.refreshes);
  if (path.endsWith('/oauth/token')) return sendJSON(response, ...(await tokens.refresh(body)));
  const dialect = dialects.find((candidate) => candidate.path.test(path));
  if (!dialect || request.method !== 'POST') return sendJSON(response, 404, {});
  if (tokens.isExpired(request.headers.authorization)) return sendJSON(response, 401, dialect.error({ Status: 401, Text: 'The token has expired' }));

  // Agents also ask for titles and the like. Only the conversation itself offers the shell.
  const question = JSON.parse(body);
  const tool = dialect.shellTool(question);
  const step = tool ? nextStep(body) : undefined;
  if (step) {
    const key = request.headers['x-api-key'] ?? request.headers['x-goog-api-key'] ?? request.headers.authorization ?? '';
    requests.push({ Key: key.replace(/^Bearer /, ''), Model: question.model ?? path.match(/models\/([^:]*)/)[1], Body: body });
  }
  if (step?.Stall) return;
  if (step?.Status) return sendJSON(response, step.Status, dialect.error(step), { 'retry-after': '1', ...step.Headers });
  if (path.endsWith(':generateContent')) return sendJSON(response, 200, dialect.events({ Text: '{}' })[0]);

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of dialect.events(step ?? { Text: 'A title' }, tool, `call_${requests.length}`, question.model)) {
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}

// The agents' token servers have fixed addresses, with TLS. A test that stands in for one brings a certificate.
if (process.env.TLS_PEM) https.createServer({ key: process.env.TLS_PEM, cert: process.env.TLS_PEM }, answer).listen(443);
http.createServer(answer).listen(8080);
