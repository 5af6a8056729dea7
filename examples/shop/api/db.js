// Just enough of PostgreSQL's protocol to need no package: trust login, and simple queries.
const net = require('node:net');

function message(type, body) {
  const length = Buffer.alloc(4);
  length.writeInt32BE(Buffer.byteLength(body) + 4);
  return Buffer.concat([Buffer.from(type), length, Buffer.from(body)]);
}

// Resolves to the first column of each row.
exports.query = async (sql) => {
  const socket = net.connect(5432, process.env.DB_HOST ?? 'localhost');
  socket.write(Buffer.concat([message('', '\0\x03\0\0user\0postgres\0\0'), message('Q', `${sql}\0`), message('X', '')]));
  const reply = Buffer.concat(await socket.toArray());
  const rows = [];
  for (let at = 0; at < reply.length; at += 1 + reply.readInt32BE(at + 1)) {
    const type = reply.toString('ascii', at, at + 1);
    const body = reply.subarray(at + 5, at + 1 + reply.readInt32BE(at + 1));
    if (type === 'E') throw new Error(body.toString().replaceAll('\0', ' '));
    if (type === 'D') rows.push(body.toString('utf8', 6, 6 + body.readInt32BE(2)));
  }
  return rows;
};
