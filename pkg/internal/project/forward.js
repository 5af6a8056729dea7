// Relays TCP. Each argument is LISTEN_HOST,LISTEN_PORT and one or more HOST,PORT, which are tried in turn.
const net = require('node:net');
function relay(near, [host, port, ...others]) {
  if (!host) return near.destroy();
  const far = net.connect({ host, port, allowHalfOpen: true, autoSelectFamily: true });
  far.once('error', () => relay(near, others)).once('connect', () => {
    far.removeAllListeners('error').on('error', () => near.destroy());
    if (near.destroyed) return far.destroy();
    near.on('error', () => far.destroy()).pipe(far).pipe(near);
  });
}
const listening = process.argv.slice(1).map((rule) => new Promise((settle) => {
  const [address, from, ...targets] = rule.split(',');
  net.createServer({ allowHalfOpen: true }, (near) => relay(near.on('error', () => {}), targets))
    .on('error', (error) => settle(console.error(error.message))).listen(from, address, settle);
}));
Promise.all(listening).then(() => require('node:fs').writeFileSync('/tmp/ready', ''));
// A service that restarts gets a new network, and ours loses its interfaces. The engine then restarts us in the new one.
setInterval(() => Object.keys(require('node:os').networkInterfaces()).length > 1 || setTimeout(process.exit, 1000, 1), 1000);
