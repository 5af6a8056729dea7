// pipe.js TARGET connects its input and output to a listener in this container, and waits a while for one.
// TARGET is a port of localhost, or the name of an abstract socket.
'use strict';
const net = require('node:net');

const target = process.argv[2];
const address = /^\d+$/.test(target) ? { host: 'localhost', port: Number(target) } : { path: `\0${target}` };
const giveUpAt = Date.now() + 10_000;

function connect() {
  const connection = net.connect(address);
  const retry = () => (Date.now() < giveUpAt ? setTimeout(connect, 50) : process.exit(1));
  connection.once('error', retry);
  connection.once('connect', () => {
    connection.off('error', retry).on('error', () => {});
    connection.on('close', () => process.stdout.write('', () => process.exit()));
    process.stdin.pipe(connection).pipe(process.stdout);
  });
}

connect();
