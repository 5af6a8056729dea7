const http = require('node:http');
const { query } = require('./db');

http.createServer(async (request, response) => {
  const products = await query('select name from products order by name');
  response.writeHead(200, { 'Content-Type': 'application/json', 'Access-Control-Allow-Origin': '*' });
  response.end(JSON.stringify(products));
}).listen(8000, () => console.log('The API is listening'));
