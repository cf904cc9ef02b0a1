import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, type TestContext, test, vi } from 'vitest';
import { PortClaims } from '../../stack/processes/ports.ts';
import { descendantsOf, isRunning } from '../processes/processes.fixture.ts';
import { Supervisor } from '../processes/supervisor.ts';
import type { ProxyReport } from './proxy-line.ts';
import { ProxyLink } from './proxy-link.ts';

const host = '127.0.0.1';
const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });
const order = (key: string, value: unknown) => ({ key, value, seed: 1 });

async function proxied({ onTestFinished }: TestContext, serve: (socket: Socket) => void, mostConnections = 100) {
  const sockets: Socket[] = [];
  const kept = (socket: Socket) => sockets[sockets.push(socket.on('error', () => undefined)) - 1];
  const server = createServer({ allowHalfOpen: true }, (socket) => serve(kept(socket))).listen(0, host);
  await once(server, 'listening');
  const [supervisor, ports] = [new Supervisor(), new PortClaims()];
  onTestFinished(async () => {
    for (const socket of sockets) socket.destroy();
    server.close();
    await supervisor.close();
    ports.release();
  });
  const reports: ProxyReport[] = [];
  const link = new ProxyLink('edge', supervisor, (report) => reports.push(report));
  const port = await ports.claim();
  const settings = { listen: { host, port }, to: { host, port: server.address().port }, mostConnections };
  await link.open(settings);
  return {
    link,
    server,
    reports,
    settings,
    supervisor,
    dial: () => kept(connect({ host, port, allowHalfOpen: true })),
  };
}

const echo = (socket: Socket) => void socket.pipe(socket);
const ask = (socket: Socket, word = 'hello') => once(socket.end(word) && socket, 'data').then(String);

describe.concurrent('a proxy', () => {
  test('passes any bytes in order, and then a half-close, whatever comes and goes meanwhile', async (context) => {
    const { link, dial } = await proxied(context, (socket) => {
      const chunks: Buffer[] = [];
      socket.on('data', (chunk) => chunks.push(chunk)).on('end', () => socket.end(Buffer.concat(chunks)));
    });
    const fault = fc.constantFrom(order('delay', 3), order('throttle', 20_000), order('partition', 'edge'));
    const steps = fc.array(fc.tuple(fc.uint8Array({ maxLength: 3000, size: 'max' }), fault), { maxLength: 5 });
    await fc.assert(
      fc.asyncProperty(steps, async (pieces) => {
        const client = dial();
        const answer = buffer(client);
        for (const [bytes, fault] of pieces) {
          await link.impair(fault);
          await new Promise((written) => client.write(bytes, written));
          await link.mend();
        }
        client.end();
        context.expect((await answer).equals(Buffer.concat(pieces.map(([bytes]) => bytes)))).toBe(true);
      }),
      { seed: 1, numRuns: 25 },
    );
  });

  test('spreads over more processes as it fills, and a fault reaches them all', async (context) => {
    const { expect } = context;
    const { link, dial, reports } = await proxied(context, echo, 4);
    const clients = Array.from({ length: 10 }, dial);
    const roundTrip = async (client: Socket) => {
      const fromMs = performance.now();
      client.write('x');
      await once(client, 'data');
      return performance.now() - fromMs;
    };
    await Promise.all(clients.map(roundTrip));
    const helpers = descendantsOf(link.pid());
    expect(helpers).toHaveLength(2);

    await link.impair(order('delay', 50));
    expect(Math.min(...(await Promise.all(clients.map(roundTrip))))).toBeGreaterThanOrEqual(100);
    expect(await link.mend()).toBe(true);
    const errors = Promise.all(clients.map((client) => once(client, 'error').then(([{ code }]) => code)));
    await link.impair(order('reset', 'edge'));
    expect(new Set(await errors)).toEqual(new Set(['ECONNRESET']));
    await link.close();
    await until(() => !helpers.some(({ pid }) => isRunning(pid)));
    expect(reports.flatMap(({ failure }) => failure ?? [])).toEqual([]);
  });

  test('shares a throttle among connections, and starves none', async (context) => {
    const { link, dial } = await proxied(context, (socket) => socket.end('x'.repeat(100)));
    await link.impair(order('throttle', 10_000));
    const fromMs = performance.now();
    const got = await Promise.all(Array.from({ length: 40 }, () => text(dial())));
    context.expect(got.join('')).toHaveLength(4000);
    context.expect(performance.now() - fromMs).toBeGreaterThanOrEqual(340);
  });

  test('stops reading from a sender whose receiver does not read', async (context) => {
    let sender: Socket;
    const flood = Buffer.alloc(60e6);
    const { dial, reports } = await proxied(context, (socket) => {
      sender = socket.end(flood);
    });
    const client = dial();
    await until(() => sender);
    const heard = reports.length;
    await until(() => reports.length > heard + 4);
    context.expect(sender.writableLength).toBeGreaterThan(0);
    context.expect((await buffer(client)).length).toBe(flood.length);
  });

  test('resets a client when the server is down, and refuses a port that is in use', async (context) => {
    const { dial, server, settings, supervisor } = await proxied(context, echo);
    context.expect(await ask(dial())).toBe('hello');
    server.close();
    context.expect((await once(dial().resume(), 'error'))[0].code).toBe('ECONNRESET');
    const second = new ProxyLink('second', supervisor, () => undefined);
    await context.expect(second.open(settings)).rejects.toThrow(/"second" cannot listen .* the port is in use/);
  });

  test('reports its own death', async (context) => {
    const { link, reports } = await proxied(context, echo);
    process.kill(link.pid(), 'SIGKILL');
    await until(() => reports.at(-1)?.failure === 'its process was ended by SIGKILL');
    await context.expect(link.impair(order('delay', 1))).rejects.toThrow('was ended by SIGKILL');
  });
});
