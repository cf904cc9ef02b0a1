import { once } from 'node:events';
import http from 'node:http';
import { createServer } from 'node:net';
import { generate } from 'mqtt-packet';
import { Server } from 'socket.io';
import { describe } from 'vitest';
import { runCli } from './cli.fixture.ts';
import { allDelivered, test } from './fan-out-server.fixture.ts';

describe.concurrent('the life of a connection', () => {
  test('an early close is a refused join where nothing confirms one, and its reason is quoted', async ({
    serve,
    expect,
  }) => {
    const tried = new Set();
    const server = await serve({
      connected({ socket, viewer, topics }) {
        // Five are always refused, and five only at first.
        if (viewer >= 10 || (viewer >= 5 && tried.has(viewer))) return;
        tried.add(viewer);
        topics.clear();
        socket.close(4401, 'token has expired');
      },
    });
    const { result, output } = await runCli(server.scenario({ target: { subscribed: undefined }, joinTimeout: '3s' }));
    expect(result).toMatchObject({ verdict: 'fail', viewers: { joined: 15, failed: 5 }, disconnects: 0 });
    expect(result.deliveries.lost).toBe(0);
    expect(output).toContain('closed 4401: token has expired');
  });

  test('after a silent link, a viewer connects again while the server still has its old connection', async ({
    serve,
    expect,
  }) => {
    const held = [];
    const server = await serve({ connected: () => held.push(server.clients.size) });
    const viewers = [{ name: 'phone', count: 1, reconnect: false, link: { silent: { at: '1s', for: '200ms' } } }];
    const { result } = await runCli(server.scenario({ viewers, duration: '4s', publish: { at: '3s' } }));
    expect(held).toEqual([1, 2]);
    expect(result).toMatchObject({ verdict: 'pass', disconnects: 0, deliveries: allDelivered(10) });
  });

  test('only a viewer whose resume failed fetches a snapshot again', async ({ expect, onTestFinished }) => {
    let seq = 0;
    const fetched: string[] = [];
    const server = http.createServer(({ url }, response) => response.end(`{"through":${fetched.push(url) && seq}}`));
    const io = new Server(server, { connectionStateRecovery: {} });
    const cut = new Set();
    io.on('connection', (socket) => {
      const { viewer } = socket.handshake.query;
      const timer = setInterval(() => {
        if (cut.has(viewer) || !fetched.includes(`/${viewer}`) || seq < socket.data.seq + 10) return;
        cut.add(viewer);
        // The server keeps no session for a viewer that it sends away itself.
        if (viewer === '0') socket.disconnect();
        else socket.conn.close();
      }, 50);
      socket.on('disconnect', () => clearInterval(timer)).data.seq = seq;
    });
    const ticks = setInterval(() => io.emit('news', { seq: ++seq, ts: Date.now() }), 50);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void io.close(() => clearInterval(ticks)));
    const url = `http://127.0.0.1:${server.address().port}`;
    const { result, output } = await runCli({
      name: 'resuming',
      duration: '3s',
      drain: '200ms',
      target: {
        protocol: 'socket.io',
        url: `${url}?viewer={{viewer}}`,
        maxSilence: '1m',
        fields: { sequence: 'seq', sentAt: 'ts' },
        snapshot: { url: `${url}/{{viewer}}`, sequence: 'through' },
      },
      viewers: [{ name: 'all', count: 3, over: '0s', reconnect: { base: '50ms' } }],
      generator: { maxLag: '30s' },
    });
    expect(result.resumes, output).toMatchObject({ worked: 2, failed: 1 });
    expect(fetched.sort()).toEqual(['/0', '/0', '/1', '/2']);
  });

  test('a viewer gives up as its standard client does, unless its group sets reconnect', async ({
    expect,
    onTestFinished,
  }) => {
    const visits = new Map();
    // A broker that grants QoS 0, drops each client, and refuses it once when it comes back.
    const broker = createServer((socket) =>
      socket
        .on('error', () => {})
        .once('data', (connect) => {
          const id = /viewer-\d+/.exec(String(connect))?.[0];
          const visit = visits.set(id, (visits.get(id) ?? 0) + 1).get(id);
          socket.write(generate({ cmd: 'connack', returnCode: visit === 2 ? 5 : 0, sessionPresent: false }));
          socket.once('data', () =>
            socket[visit === 1 ? 'end' : 'write'](generate({ cmd: 'suback', messageId: 1, granted: [0] })),
          );
        }),
    );
    await once(broker.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void broker.close());
    const { result, output } = await runCli({
      name: 'giving-up',
      duration: '3s',
      drain: '200ms',
      target: {
        protocol: 'mqtt',
        url: `mqtt://127.0.0.1:${broker.address().port}`,
        qos: 1,
        maxSilence: '1m',
        auth: { clientId: 'viewer-{{viewer}}' },
        fields: { sequence: 'seq', sentAt: 'ts' },
      },
      viewers: [
        { name: 'standard', count: 2 },
        { name: 'own', count: 1, reconnect: { base: '50ms' } },
      ],
      generator: { maxLag: '30s' },
    });
    expect([...visits.values()].sort()).toEqual([2, 2, 3]);
    expect(result).toMatchObject({ gaveUp: 2, groups: { standard: { gaveUp: 2 }, own: { gaveUp: 0 } } });
    expect(output).toMatch(/Gave up +2/);
    expect(result.doubts.map(({ kind }) => kind)).toContain('subscriptionsDowngraded');
  });
});
