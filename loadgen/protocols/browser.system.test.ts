import http from 'node:http';
import compression from 'compression';
import express from 'express';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { launchChromium } from '../../reports/chromium.fixture.ts';
import { until } from './host.fixture.ts';
import { expectParity, startViewer } from './parity.fixture.ts';
import { listen } from './servers.fixture.ts';

let browser: Awaited<ReturnType<typeof launchChromium>>;
beforeAll(async () => {
  browser = await launchChromium();
}, 60_000);
afterAll(() => browser.close(), 60_000);

/** Runs a client in a page on loopback, where it can call `event` and `refused`. */
async function inPage(script: string, tell: { event(seq: number): void; refused(): void }) {
  const page = await browser.newPage();
  await page.goto(`http://${await listen(http.createServer((_, response) => response.end()))}/`);
  await page.exposeFunction('got', tell.event);
  await page.exposeFunction('refused', tell.refused);
  await page.evaluate(script);
  return () => page.close();
}

const eventSource = (address: string) => `{
  const source = new EventSource('http://${address}/old');
  source.onmessage = ({ data }) => got(JSON.parse(data).seq);
  source.onerror = () => source.readyState === EventSource.CLOSED && refused();
}`;

/** Express with its compression middleware, behind a redirect. It replays what came after `Last-Event-ID`. */
async function startExpress(flushes: boolean) {
  const log: { seq: number }[] = [];
  const streams: ((event: object) => void)[] = [];
  let isRefusing = false;
  const app = express().use(compression());
  app.use((_, response, next) => response.set('access-control-allow-origin', '*') && next());
  app.get('/old', (_, response) => response.redirect(307, '/live'));
  app.get('/live', (request, response) => {
    if (isRefusing) return void response.sendStatus(502);
    response.type('text/event-stream').flushHeaders();
    const write = (text: string) => [response.write(text), flushes && response.flush()];
    const send = (event) => write(`id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`);
    write('retry: 300\n\n');
    for (const event of log) if (event.seq > Number(request.get('last-event-id'))) send(event);
    streams.push(send);
  });
  return {
    streams,
    address: await listen(http.createServer(app)),
    publish: (event) => [log.push(event), streams.map((send) => send(event))],
    refuse: (refuses: boolean) => (isRefusing = refuses),
    official: (address: string, tell) => inPage(eventSource(address), tell),
    target: (address: string) => ({ protocol: 'sse', url: `http://${address}/old` }),
  };
}

// Neither client has a heartbeat, so neither notices a silent link.
test('an SSE viewer ends with the events of an EventSource', { timeout: 90_000 }, async () => {
  const { cut } = await expectParity(() => startExpress(true), { staysAway: ['refusal', 'silent'] });
  expect(cut.events).toEqual(['before', 'during', 'after']);
});

test('neither gets the events that a compressing server does not flush', { timeout: 60_000 }, async () => {
  const server = await startExpress(false);
  const official: number[] = [];
  const viewer = await startViewer(server.target(server.address));
  await server.official(server.address, { event: (seq) => official.push(seq), refused() {} });
  await until(() => expect(server.streams).toHaveLength(2));
  for (let seq = 1; seq <= 12; seq++) server.publish({ seq, ts: Date.now() });
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect([viewer.events, official]).toEqual([[], []]);
});

test('a WebSocket viewer ends with the events of a page that reconnects', { timeout: 90_000 }, async () => {
  const { cut } = await expectParity(
    async () => {
      let isRefusing = false;
      const server = http.createServer();
      const { clients } = new WebSocketServer({
        server,
        perMessageDeflate: { threshold: 0 },
        verifyClient: () => !isRefusing,
      });
      const page = (address: string) => `(function connect() {
        const socket = new WebSocket('ws://${address}/');
        socket.onmessage = ({ data }) => got(JSON.parse(data).seq);
        socket.onclose = () => [refused(), setTimeout(connect, 300)];
      })()`;
      return {
        address: await listen(server),
        publish: (event) => [...clients].map((client) => client.send(JSON.stringify(event))),
        refuse: (refuses) => (isRefusing = refuses),
        official: (address, tell) => inPage(page(address), tell),
        target: (address) => ({ protocol: 'websocket', url: `ws://${address}/`, compress: true }),
      };
    },
    { staysAway: ['silent'] },
  );
  expect(cut.events).toEqual(['before', 'after']);
});
