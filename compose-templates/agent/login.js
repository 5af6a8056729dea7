// Shares an agent's login between sandboxes. HOME belongs to one sandbox, and /sandbox/login to all
// of them. Only credentials are shared, so no sandbox can plant settings or hooks for another.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { isDeepStrictEqual } = require('node:util');
const { inHome, isObject, replace, write, readJSON, editJSON } = require('./files.js');

const inLogin = (name) => path.join('/sandbox/login', path.basename(name));

// The agents' names for a token, and for a time that is later in a newer login.
const tokenField = /(^|\.)((access|refresh)(_?token)?|\w*key)$/i;
const timeField = /(^|\.)(expiresAt|expires|expiry_date|last_refresh)$/;

// fields returns the values within an object whose dotted paths match pattern, unless they are empty.
function fields(object, pattern, prefix = '', found = new Map()) {
  for (const [key, value] of Object.entries(object ?? {})) {
    if (isObject(value)) fields(value, pattern, `${prefix}${key}.`, found);
    else if (value && pattern.test(prefix + key)) found.set(prefix + key, value);
  }
  return found;
}

// supersedes reports whether one sandbox's file may replace the shared one: it lacks no token, and is not older.
function supersedes(file, sharedFile) {
  const [own, shared] = [readJSON(file), readJSON(sharedFile)];
  if (!own || !shared) return Boolean(own);
  const [ownTokens, sharedTokens] = [fields(own, tokenField), fields(shared, tokenField)];
  if ([...sharedTokens.keys()].some((name) => !ownTokens.has(name))) return false;
  if (sharedTokens.size === 0 && ownTokens.size > 0) return true;

  const ownTimes = fields(own, timeField);
  const leads = [...fields(shared, timeField)].map(([name, time]) => new Date(ownTimes.get(name) ?? 0) - new Date(time));
  if (leads.some((lead) => lead < 0)) return false;
  return leads.some((lead) => lead > 0) || fs.statSync(file).mtimeMs >= fs.statSync(sharedFile).mtimeMs;
}

// A credentials file is a link into the shared volume, so a refreshed token reaches every sandbox.
// An agent that saves by renaming replaces the link, and one that logs out removes it.
function shareFile(name, isNewLogin) {
  const [file, shared] = [inHome(name), inLogin(name)];
  // A logout leaves this beside the link. Whatever clears the whole folder does not, and must not log every sandbox out.
  const marker = `${file}.shared`;
  const hasMarker = () => fs.existsSync(marker);

  return (moment) => {
    const own = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!own) {
      if (moment !== 'start' && hasMarker()) fs.rmSync(shared, { force: true });
      fs.mkdirSync(path.dirname(file), { recursive: true });
      try {
        fs.symlinkSync(shared, file);
      } catch (error) {
        if (error.code !== 'EEXIST') throw error; // the agent has just saved a login
      }
    } else if (!own.isSymbolicLink()) {
      const isWhole = readJSON(file) !== undefined;
      if (!isWhole && moment === 'running') return; // the agent may be writing it
      if (isNewLogin ? isWhole : supersedes(file, shared)) write(shared, fs.readFileSync(file));
      replace(file, (link) => fs.symlinkSync(shared, link));
    }
    if (!hasMarker()) write(marker, '');
  };
}

// Some credentials are keys of a file that also holds this sandbox's history.
function shareKeys(name, keys) {
  const [file, sharedFile] = [inHome(name), inLogin(name)];
  let sharedAtStart, ownAtStart;

  return (moment) => {
    if (moment === 'start') {
      sharedAtStart = readJSON(sharedFile);
      if (sharedAtStart) editJSON(file, (own) => keys.forEach((key) => (own[key] = sharedAtStart[key])));
      ownAtStart = readJSON(file) ?? {};
    }
    const own = moment === 'exit' && readJSON(file);
    if (!own) return;
    editJSON(sharedFile, (shared) => {
      // A change that was made elsewhere since the start is the newer login.
      if (keys.some((key) => !isDeepStrictEqual(shared[key], sharedAtStart?.[key]))) return;
      if (keys.some((key) => !isDeepStrictEqual(own[key], ownAtStart[key]))) keys.forEach((key) => (shared[key] = own[key]));
    });
  };
}

// shareLogin returns a function to call at 'start', now and then while 'running', and at 'exit'.
function shareLogin({ credentials = [], accountKeys = {}, isNewLogin }) {
  const parts = [
    ...credentials.map((name) => shareFile(name, isNewLogin)),
    ...Object.entries(accountKeys).map(([name, keys]) => shareKeys(name, keys)),
  ];
  return (moment) => {
    for (const share of parts) {
      try {
        share(moment);
      } catch (error) {
        // A file can go between two steps. That must not end the agent, and the next call tries again.
        if (moment !== 'running') console.error(`docker sandbox: cannot share the login: ${error.message}`);
      }
    }
  };
}

module.exports = { shareLogin };
