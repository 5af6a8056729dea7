// launch.js SETUP_FILE COMMAND... readies HOME for an agent and runs it.
//
// HOME belongs to one sandbox, and /sandbox/login to all of them. Only credentials
// are shared, so no sandbox can plant settings or hooks for another.
'use strict';
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { spawn } = require('node:child_process');

const [setupFile, command, ...args] = process.argv.slice(2);
const setup = JSON.parse(fs.readFileSync(setupFile, 'utf8'));
const inHome = (name) => path.join(process.env.HOME, name);
const inLogin = (name) => path.join('/sandbox/login', path.basename(name));
const isObject = (value) => value !== null && typeof value === 'object' && !Array.isArray(value);

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const temporary = `${file}.${process.hrtime.bigint()}`;
  fs.writeFileSync(temporary, content, { mode: 0o600 });
  fs.renameSync(temporary, file);
}

function readJSON(file) {
  try {
    const value = JSON.parse(fs.readFileSync(file, 'utf8'));
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    target[key] = isObject(value) ? merge(isObject(target[key]) ? target[key] : {}, value) : value;
  }
  return target;
}

function patchJSON(file, patch) {
  const before = readJSON(file);
  const after = JSON.stringify(merge(structuredClone(before), patch));
  if (after !== JSON.stringify(before)) write(file, after);
}

const pick = (object, keys) => Object.fromEntries(Object.entries(object).filter(([key]) => keys.includes(key)));

// Credentials are links into the shared volume, so a refreshed token reaches every
// sandbox. An agent that saves by renaming replaces its link, which is then made again.
function linkCredentials() {
  for (const name of setup.credentials ?? []) {
    const file = inHome(name);
    const own = fs.lstatSync(file, { throwIfNoEntry: false });
    if (own?.isSymbolicLink()) continue;
    const shared = fs.statSync(inLogin(name), { throwIfNoEntry: false });
    if (own && (!shared || own.mtimeMs > shared.mtimeMs)) write(inLogin(name), fs.readFileSync(file));
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const link = `${file}.${process.hrtime.bigint()}`;
    fs.symlinkSync(inLogin(name), link);
    fs.renameSync(link, file);
  }
}

for (const [name, text] of Object.entries(setup.files ?? {})) write(inHome(name), text);
for (const [name, text] of Object.entries(setup.defaults ?? {})) {
  if (!fs.existsSync(inHome(name))) write(inHome(name), text);
}
for (const [name, patch] of Object.entries(setup.json ?? {})) patchJSON(inHome(name), patch);

// Some credentials are keys of a file that also holds this sandbox's history.
const accounts = Object.entries(setup.accountKeys ?? {}).map(([name, keys]) => {
  patchJSON(inHome(name), pick(readJSON(inLogin(name)), keys));
  return { name, keys, atStart: JSON.stringify(pick(readJSON(inHome(name)), keys)) };
});
linkCredentials();

const child = spawn(command, args, { stdio: 'inherit' });
setInterval(linkCredentials, 1000);
// The terminal sends these to the agent itself.
for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => {});
for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
child.on('error', (error) => {
  console.error(error.message);
  process.exit(127);
});
child.on('exit', (code, signal) => {
  linkCredentials();
  for (const { name, keys, atStart } of accounts) {
    const now = JSON.stringify(pick(readJSON(inHome(name)), keys));
    if (now !== atStart) write(inLogin(name), now);
  }
  process.exit(code ?? 128 + os.constants.signals[signal]);
});
