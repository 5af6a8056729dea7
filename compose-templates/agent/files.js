// Files that an agent, in this sandbox or another, may be reading at the same moment.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { randomUUID } = require('node:crypto');

const inHome = (name) => path.join(process.env.HOME, name);
const isObject = (value) => value !== null && typeof value === 'object' && !Array.isArray(value);

// replace has create make a new entry, and puts that in file's place in one step.
function replace(file, create) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const temporary = `${file}.${randomUUID()}`;
  create(temporary);
  fs.renameSync(temporary, file);
}

const write = (file, content) => replace(file, (temporary) => fs.writeFileSync(temporary, content, { mode: 0o600 }));

// readJSON returns undefined unless the file holds an object.
function readJSON(file) {
  try {
    const value = JSON.parse(fs.readFileSync(file, 'utf8'));
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

// editJSON lets change alter the file's object, and writes it only if it did.
function editJSON(file, change) {
  const value = readJSON(file) ?? {};
  const before = JSON.stringify(value);
  change(value);
  if (JSON.stringify(value) !== before) write(file, JSON.stringify(value));
}

module.exports = { inHome, isObject, replace, write, readJSON, editJSON };
