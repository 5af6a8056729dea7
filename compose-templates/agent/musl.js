// musl.js FOLDER FINAL_FOLDER makes FOLDER/bin/node, if it is built for musl, run from FINAL_FOLDER with
// this image's loader and libraries. Those of an older Alpine lack symbols that it needs.
// LD_LIBRARY_PATH would reach the agent's commands too, and a wrapper would become process.execPath.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { execFileSync } = require('node:child_process');

const [folder, finalFolder] = process.argv.slice(2);
const program = path.resolve(folder, 'bin/node');
const elf = fs.readFileSync(program);

// Returns the bytes that name the loader, or none. Node's images for arm64 and amd64 are little-endian ELF64.
function loaderField() {
  const PT_INTERP = 3;
  if (elf.toString('latin1', 0, 6) !== '\x7fELF\x02\x01') return Buffer.alloc(0);
  const table = Number(elf.readBigUInt64LE(32));
  for (let n = 0; n < elf.readUInt16LE(56); n++) {
    const header = table + n * elf.readUInt16LE(54);
    if (elf.readUInt32LE(header) !== PT_INTERP) continue;
    const start = Number(elf.readBigUInt64LE(header + 8));
    return elf.subarray(start, start + Number(elf.readBigUInt64LE(header + 32)));
  }
  return Buffer.alloc(0);
}

const field = loaderField();
const loader = field.toString().split('\0')[0];
const name = path.basename(loader, '.so.1');
if (!name.startsWith('ld-musl-')) process.exit(0);

const ownLoader = `${finalFolder}/lib/ld`;
if (ownLoader.length >= field.length) {
  console.error(`${ownLoader} does not fit in the place of ${loader}; choose a shorter folder`);
  process.exit(1);
}

fs.mkdirSync(`${folder}/lib`, { recursive: true });
fs.copyFileSync(loader, `${folder}/lib/ld`);
const needed = execFileSync(loader, ['--list', program], { encoding: 'utf8' });
for (const [, library, file] of needed.matchAll(/(\S+) => (\/\S+)/g)) {
  if (file !== loader) fs.copyFileSync(file, `${folder}/lib/${library}`);
}

// musl's loader reads its search path from ../etc, beside its own folder.
fs.mkdirSync(`${folder}/etc`, { recursive: true });
fs.writeFileSync(`${folder}/etc/${name}.path`, `${finalFolder}/lib:/lib:/usr/local/lib:/usr/lib\n`);

field.fill(0).write(ownLoader);
fs.writeFileSync(program, elf);
