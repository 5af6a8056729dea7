// The container's end of the tunnel, which takes an agent's calls to a model through the host.
// The host runs pipe.js to connect to our socket, and then answers HTTP/2 requests on that connection.
'use strict';
const http = require('node:http');
const http2 = require('node:http2');
const net = require('node:net');
const { once } = require('node:events');
const { finished } = require('node:stream');

const waitForHost = 60_000;
const connectionHeaders = ['connection', 'expect', 'host', 'keep-alive', 'proxy-connection', 'te', 'transfer-encoding', 'upgrade'];

// openTunnel returns the address at which the agent can call.
async function openTunnel(socket) {
  let session;
  const host = net.createServer((connection) => {
    const offered = http2.connect('http://host', { createConnection: () => connection, maxSessionMemory: 256 });
    offered.on('error', () => {}); // its streams get the error too
    // A pipe that the host has given up on sends nothing.
    offered.once('remoteSettings', () => host.emit('session', (session = offered)));
  });
  host.setMaxListeners(0);
  await once(host.listen(`\0${socket}`), 'listening');

  async function pass(request, response) {
    if (!session || session.destroyed || session.closed) await once(host, 'session', { signal: AbortSignal.timeout(waitForHost) });
    const headers = { ...request.headers, ':method': request.method, ':path': request.url };
    for (const name of connectionHeaders) delete headers[name];
    const call = session.request(headers, { endStream: false });
    call.on('error', () => {});
    response.on('close', () => call.close(http2.constants.NGHTTP2_CANCEL));
    request.pipe(call);
    const lost = once(call, 'close').then(() => Promise.reject(new Error('the connection broke')));
    const [{ ':status': status, ...answer }] = await Promise.race([once(call, 'response'), lost]);
    response.writeHead(status, Object.entries(answer).flat());
    response.flushHeaders();
    call.pipe(response, { end: false });
    // A stream that is cut short ends too, with a code.
    finished(call, { writable: false }, (error) => (error || call.rstCode ? response.destroy() : response.end()));
  }

  const server = http.createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    pass(request, response).catch((error) => {
      const message = `docker sandbox: the host does not answer: ${error.message}`;
      if (response.headersSent) return response.destroy();
      response.writeHead(503, { 'content-type': 'application/json' }).end(JSON.stringify({ message, error: { message } }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

module.exports = { openTunnel };
