// Posts one event after another over one kept-alive connection, until it is ended.
import { Agent, request } from 'node:http';

const { hostname, port, pathname } = new URL(process.argv[2]);
const agent = new Agent({ keepAlive: true });
const options = {
  hostname,
  port,
  path: pathname,
  method: 'POST',
  agent,
  headers: { 'content-type': 'application/json' },
};
let sequence = 0;

function post() {
  request(options, (response) => response.resume().on('end', post)).end(`{"seq":${++sequence},"ts":${Date.now()}}`);
}

post();
