// An auction of three lots. It numbers bids itself, and streams each as a line of text: "sequence|time|lot|price".
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const watchers = new Set();
const prices = [0, 0, 0];
let sequence = 0;

const routes = {
  'GET /live'(_request, response) {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    watchers.add(response);
    response.on('close', () => watchers.delete(response));
  },

  'GET /prices'(_request, response) {
    response.end(JSON.stringify({ through: sequence, prices }));
  },

  async 'POST /bids'(request, response) {
    const sentAt = Number(await text(request).catch(() => ''));
    if (!sentAt) {
      response.writeHead(400).end();
      return;
    }
    const lot = ++sequence % prices.length;
    prices[lot] += 5;
    for (const watcher of watchers) watcher.write(`data: ${sequence}|${sentAt}|${lot}|${prices[lot]}\n\n`);
    response.end(JSON.stringify({ sequence }));
  },
};

createServer((request, response) => {
  const route = routes[`${request.method} ${request.url}`];
  if (route) route(request, response);
  else response.writeHead(404).end();
}).listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 8090), backlog: 4096 });
