require('node:http').createServer((request, response) => response.end(process.env.FEATURE_NAME)).listen(8080);
