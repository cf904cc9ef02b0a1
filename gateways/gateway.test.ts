import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { CLOSE_CODES } from '../stack-api/wire.ts';
import { eventually, openViewer, readMetric, startTestGateway, upTo } from './gateway.fixture.ts';
import { startGateway } from './gateway.ts';

describe('the stream', () => {
  test('confirms with the head, then forwards each later event as the text that came', async () => {
    const { origin, watch, metric } = await startTestGateway();
    origin.log(3);
    const viewers = [await watch(), await watch()];
    origin.publish();
    for (const { texts } of viewers)
      await eventually(() => texts).toEqual(['{"type":"subscribed","topic":"final","head":3}', origin.text(4)]);
    expect(await metric('deliveries_total')).toBe(2);
    expect(await metric('fanout_age_seconds_count')).toBe(1);
    expect(await metric('viewers')).toBe(2);
  });

  test('gives each event once and in order when the link drops, doubles, swaps and garbles', async () => {
    const { origin, watch, metric } = await startTestGateway();
    const viewer = await watch();
    origin.ignore = 1;
    origin.log(100);
    origin.nats.publish('live.final', 'not JSON');
    origin.send(2, 1, 1, 4, 6, 5, 4, 99);
    await eventually(() => viewer.sequences).toEqual(upTo(100));
    expect(await metric('upstream_repairs_total')).toBe(94);
  });

  test('finds a lost last event, which leaves no gap', async () => {
    const { origin, watch } = await startTestGateway();
    const viewer = await watch();
    origin.log();
    await eventually(() => viewer.sequences).toEqual([1]);
  });

  test('tells a viewer that asks whether it is up to date, which it is not while the engine is silent', async () => {
    const { origin, watch } = await startTestGateway();
    const { socket } = await watch();
    const status = async () => {
      socket.send('{"type":"status"}');
      return JSON.parse((await once(socket, 'message'))[0]);
    };
    await eventually(status).toEqual({ type: 'status', upToDate: true });
    origin.ignore = Number.MAX_SAFE_INTEGER;
    await eventually(status).toEqual({ type: 'status', upToDate: false });
    origin.ignore = 0;
    await eventually(status).toEqual({ type: 'status', upToDate: true });
  });

  test('confirms nobody until the head is known', async () => {
    const { origin, url } = await startTestGateway();
    origin.log(5);
    origin.ignore = Number.MAX_SAFE_INTEGER;
    const viewer = await openViewer(url);
    viewer.subscribe('final');
    await eventually(() => origin.ignore).toBeLessThan(Number.MAX_SAFE_INTEGER);
    origin.publish();
    origin.ignore = 0;
    await eventually(() => viewer.heads).toEqual([6]);
    origin.publish();
    await eventually(() => viewer.sequences).toEqual([7]);
  });

  test.each([
    ['dies', 'stop', 'start'],
    ['freezes', 'pause', 'resume'],
  ])('is unhealthy but loses nothing when NATS %s', async (_, harm, heal) => {
    const { nats, origin, watch, health, snapshot } = await startTestGateway();
    const viewer = await watch();
    await nats[harm]();
    await eventually(health).toBe(503);
    expect((await snapshot()).status).toBe(503);
    origin.log(3);
    await nats[heal]();
    await eventually(() => viewer.sequences).toEqual([1, 2, 3]);
    expect(await health()).toBe(200);
  });

  test('stops at an unsubscribe, and starts again at the new head', async () => {
    const { origin, watch } = await startTestGateway();
    const [stayer, switcher] = [await watch(), await watch()];
    switcher.unsubscribe('never-held');
    switcher.unsubscribe('final');
    switcher.subscribe('semi-final');
    await eventually(() => switcher.heads).toEqual([0, 0]);
    origin.publish();
    await eventually(() => stayer.sequences).toEqual([1]);
    switcher.subscribe('final');
    await eventually(() => switcher.heads).toEqual([0, 0, 1]);
    origin.publish();
    await eventually(() => switcher.sequences).toEqual([2]);
    expect(switcher.closeCode).toBeUndefined();
  });

  test('drops a topic after its last viewer, and takes it up again at the new head', async () => {
    const { origin, watch, metric } = await startTestGateway();
    (await watch()).socket.close();
    await eventually(() => metric('topics')).toBe(0);
    origin.log(2);
    expect((await watch()).heads).toEqual([2]);
  });
});

describe('the unread bound', () => {
  function keepPublishing(origin, paddingBytes) {
    const timer = setInterval(() => origin.publish(paddingBytes), 20);
    onTestFinished(() => clearInterval(timer));
  }

  test.each([
    ['time', { bytes: 512_000, ms: 1000 }, 0],
    ['bytes', { bytes: 200_000, ms: 600_000 }, 16_000],
  ])('evicts a stalled viewer by %s, and nobody else', async (_, unread, paddingBytes) => {
    const { origin, watch, reported, metric } = await startTestGateway({ unread });
    const [healthy, stalled] = [await watch('healthy'), await watch('stalled')];
    stalled.socket.pause();
    keepPublishing(origin, paddingBytes);
    await eventually(() => reported.evicted).toEqual(['stalled']);
    stalled.socket.resume();
    await eventually(() => stalled.closeCode).toBeDefined();
    expect(healthy.closeCode).toBeUndefined();
    expect(healthy.sequences).toEqual(upTo(healthy.sequences.length));
    expect(Buffer.byteLength(stalled.texts.join(''))).toBeLessThanOrEqual(reported.peakUnreadBytes);
    expect(reported.peakUnreadBytes).toBeLessThanOrEqual(unread.bytes);
    expect(await metric('slow_drops_total')).toBe(1);
  });

  test('paces a catch-up of many times the bound', async () => {
    const { origin, watch, reported, gateway } = await startTestGateway({ unread: { bytes: 100_000, ms: 60_000 } });
    const viewer = await watch();
    origin.log(200, 17_000);
    await eventually(() => viewer.sequences).toEqual(upTo(200));
    await gateway.close();
    expect(reported.evicted).toEqual([]);
    expect(reported.peakUnreadBytes).toBeLessThanOrEqual(100_000);
  });

  test("with no bound, keeps everything for a stalled viewer, past the kernel's buffer, and says how much", async () => {
    const design = (sound) => ({ ...sound, unread: { bytes: Infinity, ms: Infinity } });
    const { origin, watch, reported, metric } = await startTestGateway({ design });
    const viewer = await watch();
    viewer.socket.pause();
    origin.log(800, 20_000);
    await eventually(() => reported.peakUnreadBytes).toBeGreaterThan(16e6);
    expect(await metric('oldest_undelivered_seconds')).toBeGreaterThan(0);
    viewer.socket.resume();
    await eventually(() => viewer.sequences).toEqual(upTo(800));
    await eventually(() => metric('oldest_undelivered_seconds')).toBe(0);
    expect(reported.evicted).toEqual([]);
  });

  test('believes no pong that claims more than was sent', async () => {
    const { watch, reported } = await startTestGateway({ unread: { bytes: 512_000, ms: 200 } });
    const { socket } = await watch('boaster', { autoPong: false });
    socket.on('ping', () => socket.pong('999999999'));
    await eventually(() => reported.evicted).toEqual(['boaster']);
  });
});

describe('a client', () => {
  test('that breaks the protocol is closed, and nobody else is', async () => {
    const { origin, watch, url } = await startTestGateway();
    const bystander = await watch();
    const subscribe = (fields) => JSON.stringify({ type: 'subscribe', topic: 'final', ...fields });
    const refused = ['{', 'null', '[]', subscribe({ topic: 'a.>' }), subscribe({ viewer: 'x'.repeat(129) })];
    for (const texts of [...refused.map((text) => [text]), upTo(33).map((n) => subscribe({ topic: `t${n}` }))]) {
      const viewer = await openViewer(url);
      for (const text of texts) viewer.socket.send(text);
      await eventually(() => viewer.closeCode).toBe(CLOSE_CODES.badMessage);
    }
    for (const [bytes, options] of [
      ['x'.repeat(100_000), {}],
      [Buffer.from([0xff, 0xfe]), { binary: false }],
      ['unmasked frame', { mask: false }],
    ]) {
      const viewer = await openViewer(url);
      // The native build takes any frame for masked, and so waits for four more bytes than an unmasked one has.
      for (const _ of [1, 2]) viewer.socket.send(bytes, options);
      await eventually(() => viewer.closeCode).toBeDefined();
    }
    await once(new WebSocket(`${url}/elsewhere`), 'error');
    origin.publish();
    await eventually(() => bystander.sequences).toEqual([1]);
  });

  test('that never subscribes is closed, and is not a slow drop', async () => {
    const { url, metric } = await startTestGateway({ unread: { bytes: 512_000, ms: 200 } });
    const viewer = await openViewer(url);
    await eventually(() => viewer.closeCode).toBe(CLOSE_CODES.tooSlow);
    expect(await metric('slow_drops_total')).toBe(0);
  });

  test('that gives up its only topic is closed only if it takes no other', async () => {
    const { url, watch } = await startTestGateway({ unread: { bytes: 512_000, ms: 1000 } });
    const [switcher, idler] = [await watch(), await watch()];
    // The switcher is without a topic for longer in all than the idler, but never for long at a time.
    for (let turn = 0; idler.closeCode === undefined; turn++) {
      if (turn === 3) idler.unsubscribe('final');
      switcher.unsubscribe('final');
      await sleep(100);
      switcher.subscribe('final');
    }
    expect(idler.closeCode).toBe(CLOSE_CODES.tooSlow);
    expect(switcher.closeCode).toBeUndefined();
    expect(await readMetric(url, 'viewers')).toBe(1);
  });

  test('is told to come back when the gateway closes', async () => {
    const { watch, gateway } = await startTestGateway();
    const viewer = await watch();
    await gateway.close();
    await eventually(() => viewer.closeCode).toBe(CLOSE_CODES.restarting);
  });
});

describe('over HTTP', () => {
  test('there are as many misses as fetches from the origin', async () => {
    const { origin, snapshot, metric } = await startTestGateway();
    origin.log(2);
    const replies = await Promise.all(upTo(40).map(() => snapshot({ 'x-at-least': '2' })));
    const misses = replies.filter((reply) => reply.headers.get('x-cache') === 'MISS').length;
    expect(await replies[0].json()).toEqual({ topic: 'final', throughSequence: 2, state: {} });
    expect(replies[0].headers.get('content-length')).toBe('48');
    expect(misses).toBeLessThan(10);
    expect(await metric('origin_fetches_total')).toBe(misses);
    expect(await metric('snapshot_requests_total{cache="hit"}')).toBe(40 - misses);
  });

  test('a dropped request to the origin is repeated', async () => {
    const { origin, snapshot } = await startTestGateway();
    origin.ignore = 1;
    expect((await snapshot()).status).toBe(200);
  });

  test('what cannot be served gets a status that says why', async () => {
    const { snapshot, url } = await startTestGateway();
    expect((await snapshot({ 'x-topic': 'a b' })).status).toBe(400);
    expect((await snapshot({ 'x-at-least': '-1' })).status).toBe(400);
    expect((await snapshot({ 'x-at-least': '7' })).status).toBe(409);
    expect((await snapshot({ 'x-topic': 'no-engine-has-this' })).status).toBe(503);
    expect((await fetch(`${url}/elsewhere`)).status).toBe(404);
  });

  test('a query is ignored, and only GET is served', async () => {
    const { url } = await startTestGateway();
    expect((await fetch(`${url}/health?from=probe`)).status).toBe(200);
    expect((await fetch(`${url}/health`, { method: 'POST' })).status).toBe(404);
    const socket = new WebSocket(`${url}/live?from=probe`);
    await once(socket, 'open');
    socket.terminate();
  });

  test('a client may leave before its answer', async () => {
    const { origin, url, snapshot } = await startTestGateway();
    origin.ignore = 1;
    const leaving = new AbortController();
    const left = fetch(`${url}/snapshot`, { headers: { 'x-topic': 'final' }, signal: leaving.signal }).catch(() => {});
    await eventually(() => origin.ignore).toBeLessThan(1);
    leaving.abort();
    await left;
    expect((await snapshot()).status).toBe(200);
  });
});

test('refuses to share a port with another gateway', async () => {
  const { gateway, settings } = await startTestGateway();
  await expect(startGateway({ ...settings, port: gateway.port })).rejects.toThrow('Is another process using the port?');
});
