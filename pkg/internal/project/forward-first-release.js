// Relays TCP. Each argument is LISTEN_HOST,LISTEN_PORT,HOST,PORT.
const net = require('node:net');
const listening = process.argv.slice(1).map((rule) => new Promise((settle) => {
  const [address, from, host, port] = rule.split(',');
  net.createServer({ allowHalfOpen: true }, (near) => {
    const far = net.connect({ host, port, allowHalfOpen: true, autoSelectFamily: true });
    near.on('error', () => far.destroy()).pipe(far).on('error', () => near.destroy()).pipe(near);
  }).on('error', (error) => settle(console.error(error.message))).listen(from, address, settle);
}));
Promise.all(listening).then(() => require('node:fs').writeFileSync('/tmp/ready', ''));
setInterval(() => {}, 2 ** 30);
