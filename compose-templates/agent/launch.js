// launch.js SETUP_FILE COMMAND... readies HOME for an agent and runs it.
'use strict';
const fs = require('node:fs');
const os = require('node:os');
const { spawn } = require('node:child_process');
const { inHome, isObject, write, editJSON } = require('./files.js');
const { shareLogin } = require('./login.js');
const { reportStatus } = require('./report.js');

const [setupFile, command, ...args] = process.argv.slice(2);
const setup = JSON.parse(fs.readFileSync(setupFile, 'utf8'));

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    target[key] = isObject(value) ? merge(isObject(target[key]) ? target[key] : {}, value) : value;
  }
  return target;
}

for (const [name, text] of Object.entries(setup.defaults ?? {})) {
  if (!fs.existsSync(inHome(name))) write(inHome(name), text);
}
for (const [name, patch] of Object.entries(setup.json ?? {})) editJSON(inHome(name), (value) => merge(value, patch));
for (const name of setup.unset ?? []) delete process.env[name];

const share = shareLogin(setup);
share('start');

function run(args) {
  const child = spawn(command, args, { stdio: 'inherit' });
  setInterval(share, 1000, 'running');
  const report = setup.report ? reportStatus(setup.report, child.pid) : () => {};
  // The terminal sends these to the agent itself.
  for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => {});
  for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  child.on('error', (error) => {
    console.error(error.message);
    process.exit(127);
  });
  child.on('exit', (code, signal) => {
    report();
    share('exit');
    process.exit(code ?? 128 + os.constants.signals[signal]);
  });
}

if (setup.tunnel) {
  require('./tunnel.js').openTunnel(setup.tunnel.socket).then((address) => {
    const fill = (text) => text.replaceAll(`http://${setup.tunnel.placeholder}/`, `http://${address}/`);
    for (const [name, value] of Object.entries(process.env)) process.env[name] = fill(value);
    const direct = process.env.no_proxy || process.env.NO_PROXY;
    if (direct !== '*') process.env.no_proxy = process.env.NO_PROXY = direct ? `${direct},127.0.0.1` : '127.0.0.1';
    run(args.map(fill));
  });
} else {
  run(args);
}
