import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { plan, running } from '../../faults/faults.fixture.ts';
import { NatsLink } from './nats-link.ts';
import { STACK_FAULTS } from './table.ts';

const until = (condition: () => boolean) => vi.waitUntil(condition, { timeout: 60_000, interval: 5 });
const message = (subject: string, body: string) => `MSG ${subject} 1 ${body.length}\r\n${body}\r\n`;
const events = (...numbers: number[]) => numbers.map((number) => message('live.final', `#${number}`)).join('');
const PING = 'PING\r\n';

function watched(socket) {
  const end = { socket, text: '', ending: undefined };
  socket.setEncoding('latin1').on('data', (text) => (end.text += text));
  socket.on('error', (error) => (end.ending = error.code)).on('close', () => (end.ending ??= 'closed'));
  onTestFinished(() => void socket.destroy());
  return end;
}

/** Both ends of a connection through a link, and a fault that is ready for it. */
async function linked(spec: object, seed = 1) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const link = new NatsLink('gateway-1', STACK_FAULTS);
  onTestFinished(() => {
    link.close();
    server.close();
  });
  const [url] = await link.open([`nats://127.0.0.1:${server.address().port}`]);
  const dial = async () => {
    const gateway = watched(connect(Number(new URL(url).port), '127.0.0.1'));
    return { gateway, nats: watched((await once(server, 'connection'))[0]) };
  };
  const { gateway, nats } = await dial();
  /** All that the gateway has had, once this text has been through. */
  const pass = async (text: string) => {
    nats.socket.write(text + PING);
    await until(() => gateway.text.endsWith(PING));
    const got = gateway.text.slice(0, -PING.length);
    gateway.text = '';
    return got;
  };
  await pass('');
  return { gateway, nats, dial, pass, fault: plan([{ for: '1s', ...spec }], { links: [link], seed }).fault };
}

test('drop always takes the first event, takes the same ones for a seed, and leaves the protocol alone', async () => {
  const survivors = async (seed: number) => {
    const { fault, pass } = await linked({ drop: '30%' }, seed);
    await fault.apply(running);
    const got = await pass(events(...Array.from({ length: 1000 }, (_, index) => index)));
    await fault.heal();
    expect(await pass(events(1, 2, 3))).toBe(events(1, 2, 3));
    return got.match(/#\d+/g);
  };
  const first = await survivors(1);
  expect(first).not.toContain('#0');
  expect(Math.abs(first.length - 700)).toBeLessThan(60);
  expect(await survivors(1)).toEqual(first);
  expect(await survivors(2)).not.toEqual(first);
});

test('double repeats whole messages', async () => {
  const { fault, pass } = await linked({ double: '100%' });
  await fault.apply(running);
  expect(await pass(events(1, 2))).toBe(events(1, 1, 2, 2));
  await fault.heal();
});

test('swap exchanges neighbours, and lets go of what it holds when it is healed', async () => {
  const { fault, pass } = await linked({ swap: '100%' });
  await fault.apply(running);
  expect(await pass(events(1, 2, 3))).toBe(events(2, 1));
  await fault.heal();
  expect(await pass(events(4))).toBe(events(3, 4));
});

test.each([
  [{ drop: '100%' }, message('_INBOX.a', '{}')],
  [{ double: '100%' }, message('_INBOX.a', '{}')],
  [{ swap: '100%' }, events(1)],
  [{ throttle: '1MB/s' }, events(1)],
])('%o says so when it had no effect on any event', async (spec, text) => {
  const { fault, pass } = await linked(spec);
  await fault.apply(running);
  await pass(text);
  await expect(fault.heal()).rejects.toThrow('no effect');
});

test('delay holds bytes in each direction, and keeps their order', async () => {
  const { fault, pass, gateway, nats } = await linked({ delay: '150ms' });
  await fault.apply(running);
  const beganAtMs = performance.now();
  expect(await pass(events(1, 2))).toBe(events(1, 2));
  gateway.socket.write('PONG\r\n');
  await until(() => nats.text === 'PONG\r\n');
  expect(performance.now() - beganAtMs).toBeGreaterThanOrEqual(300);
  await fault.heal();
});

test('throttle keeps to its rate, backs up to the sender, and loses nothing', async () => {
  const { fault, gateway, nats } = await linked({ throttle: '10KB/s' });
  const beganAtMs = performance.now();
  await fault.apply(running);
  // More than the kernel's buffers hold.
  const flood = message('live.final', 'x'.repeat(1000)).repeat(40_000);
  nats.socket.write(flood);
  await until(() => gateway.text.length > 5000);
  expect(gateway.text.length).toBeLessThanOrEqual(10 * (performance.now() - beganAtMs + 51));
  expect(nats.socket.writableLength).toBeGreaterThan(0);
  await fault.heal();
  await until(() => gateway.text.length === flood.length);
  expect(gateway.text === flood).toBe(true);
});

test('reset aborts both ends, and new connections too until it is healed', async () => {
  const { fault, gateway, nats, dial } = await linked({ reset: 'upstream' });
  const port = gateway.socket.remotePort;
  await fault.apply(running);
  const during = watched(connect(port, '127.0.0.1'));
  await until(() => gateway.ending && nats.ending && during.ending);
  expect([gateway.ending, nats.ending]).toEqual(['ECONNRESET', 'ECONNRESET']);
  await fault.heal();
  const after = await dial();
  after.nats.socket.write(PING);
  await until(() => after.gateway.text === PING);
});

test('reset says so when there was no connection', async () => {
  const { fault } = plan([{ reset: 'upstream' }], { links: [new NatsLink('gateway-1', STACK_FAULTS)] });
  await fault.apply(running);
  await expect(fault.heal()).rejects.toThrow('no connection');
});

test('a partition passes no byte and no close, on old connections or new, until it is healed', async () => {
  const { fault, gateway, nats, dial } = await linked({ partition: 'upstream' });
  await fault.apply(running);
  const later = await dial();
  nats.socket.end(events(1));
  later.nats.socket.write(PING);
  later.gateway.socket.write(PING);
  // There is no condition to wait on for something that must not happen.
  await sleep(300);
  expect([gateway.text, gateway.ending, later.gateway.text, later.nats.text]).toEqual(['', undefined, '', '']);
  await fault.heal();
  await until(() => gateway.ending && later.gateway.text && later.nats.text);
  expect([gateway.text, gateway.ending]).toEqual([events(1), 'closed']);
});
