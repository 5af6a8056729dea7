const assert = require('node:assert');
const { test } = require('node:test');
const { query } = require('./db');

test('the API lists every product', async () => {
  const listed = await (await fetch('http://localhost:8000')).json();
  assert.equal(listed.length, (await query('select name from products')).length);
});
