const fs = require('node:fs');
const http = require('node:http');

http.createServer((request, response) => {
  response.writeHead(200, { 'Content-Type': 'text/html; charset=utf-8' });
  response.end(fs.readFileSync(`${__dirname}/index.html`, 'utf8').replace('API_URL', process.env.API_URL));
}).listen(3000);
