// Applies every migration in order. Each must be safe to repeat.
const fs = require('node:fs');
const { query } = require('./db');

const folder = `${__dirname}/migrations`;
query(fs.readdirSync(folder).sort().map((name) => fs.readFileSync(`${folder}/${name}`, 'utf8')).join('\n'));
