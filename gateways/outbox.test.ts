import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AwakeClock } from './awake-clock.ts';
import { frameOf, Outbox } from './outbox.ts';
import { outboxPolicy } from './outbox-policy.ts';

const USUAL = outboxPolicy({ bytes: 512_000, ms: 5000 });

/** An outbox whose frames wait in a list until the test reads them. */
function connection(policy = USUAL) {
  const inFlight = [];
  const received = [];
  const pings = { carried: 0, alone: 0 };
  let isCorked = false;
  const socket = {
    send: (payload) => inFlight.push({ payload, bytes: payload.length + 2 }),
    ping(count) {
      pings[isCorked ? 'carried' : 'alone']++;
      inFlight.push({ count, bytes: count.length + 2 });
    },
    cork(write) {
      isCorked = true;
      write();
      isCorked = false;
    },
    getBufferedAmount: () => 0,
  };
  const outbox = new Outbox(socket, policy, { deliveries: 0, peakUnreadBytes: 0 }, 0);
  function read(nowMs, frames = Infinity) {
    for (let done = 0; done < frames && inFlight.length > 0; done++) {
      const { payload, count } = inFlight.shift();
      if (count) outbox.acknowledge(Number(count), nowMs);
      else received.push(payload);
    }
  }
  return { outbox, inFlight, received, pings, read, socket };
}

/** Runs events and sweeps on a 50 ms grid. Gives the time of the eviction, if there is one. */
function play({ outbox, read }, { isEventAt, stallAtMs = Infinity, fromMs = 0, untilMs }) {
  for (let nowMs = fromMs; nowMs < untilMs; nowMs += 50) {
    if (isEventAt(nowMs)) outbox.send([frameOf('x'.repeat(200), true, nowMs)], nowMs);
    if (nowMs % USUAL.sweepMs === 0) {
      if (outbox.isTooSlow(nowMs)) return nowMs;
      outbox.pingIfOverdue(nowMs);
    }
    if (nowMs < stallAtMs) read(nowMs);
  }
  return undefined;
}

test('unread bytes never pass the bound, and a viewer that reads on gets everything in order', () => {
  const step = fc.oneof(fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1 }), fc.nat(6));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60 }), (steps) => {
      const { outbox, inFlight, received, read } = connection(outboxPolicy({ bytes: 1000, ms: 5000 }));
      const sent = [];
      steps.forEach((sizesOrReads, index) => {
        const nowMs = index * 900;
        if (Array.isArray(sizesOrReads)) {
          const payloads = sizesOrReads.map((size, at) => `${index}.${at}`.padEnd(size));
          sent.push(...payloads);
          outbox.send(
            payloads.map((payload) => frameOf(payload, true, nowMs)),
            nowMs,
          );
        } else read(nowMs, sizesOrReads);
        outbox.pingIfOverdue(nowMs);
        expect(inFlight.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(outbox.unreadBytes);
        expect(outbox.unreadBytes).toBeLessThanOrEqual(1000);
      });
      read(1e6);
      expect(received).toEqual(sent);
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('at about an event a second, a stall ends in eviction after 5 s and within 10 s', () => {
  const onGrid = (min, max) => fc.integer({ min: min / 50, max: max / 50 }).map((steps) => steps * 50);
  fc.assert(
    fc.property(onGrid(50, 2000), onGrid(0, 20_000), (periodMs, stallAtMs) => {
      const isEventAt = (nowMs) => nowMs % periodMs === 0;
      const evictedAtMs = play(connection(), { isEventAt, stallAtMs, untilMs: 60_000 });
      expect(evictedAtMs - stallAtMs).toBeGreaterThan(5000);
      expect(evictedAtMs - stallAtMs).toBeLessThan(10_000);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('at an event a second, one message in four carries a ping, and none goes alone', () => {
  const viewer = connection();
  const isEventAt = (nowMs) => nowMs % 1000 === 0;
  play(viewer, { isEventAt, untilMs: 10_000 });
  Object.assign(viewer.pings, { carried: 0, alone: 0 });
  expect(play(viewer, { isEventAt, fromMs: 10_000, untilMs: 110_000 })).toBeUndefined();
  expect(viewer.pings).toEqual({ carried: 25, alone: 0 });
});

test("after a lull, viewers' pings spread over several events again", () => {
  const viewers = Array.from({ length: 400 }, () => connection());
  const pingsSoFar = () => viewers.reduce((sum, { pings }) => sum + pings.carried + pings.alone, 0);
  const isEventAt = (nowMs) => nowMs >= 20_000 && nowMs % 1000 === 0;
  for (const viewer of viewers) play(viewer, { isEventAt, untilMs: 21_000 });
  for (let fromMs = 21_000; fromMs < 29_000; fromMs += 1000) {
    const before = pingsSoFar();
    for (const viewer of viewers) play(viewer, { isEventAt, fromMs, untilMs: fromMs + 1000 });
    expect(pingsSoFar() - before).toBeLessThan(200);
  }
});

test('between events nothing waits for a healthy viewer, and it is rarely pinged', () => {
  const viewer = connection();
  expect(play(viewer, { isEventAt: (nowMs) => nowMs === 0, untilMs: 120_000 })).toBeUndefined();
  expect(viewer.outbox.waitedMs(120_000)).toBe(0);
  expect(viewer.pings.alone).toBeLessThanOrEqual(5);
});

test('a viewer that answers but cannot keep up is evicted once an event has been held for the time bound', () => {
  const { outbox, read } = connection(outboxPolicy({ bytes: 1000, ms: 5000 }));
  outbox.send(Array(1000).fill(frameOf('x'.repeat(300), true, 0)), 0);
  for (let nowMs = 100; nowMs <= 5000; nowMs += 100) {
    read(nowMs, 2);
    expect(outbox.isTooSlow(nowMs)).toBe(false);
  }
  expect(outbox.isTooSlow(5001)).toBe(true);
});

test('a pong counts for nothing while the gateway itself holds more than the bound', () => {
  const { outbox, read, socket } = connection();
  outbox.send([frameOf('x', true, 4000)], 4000);
  socket.getBufferedAmount = () => 600_000;
  read(4000);
  expect(outbox.isTooSlow(9001)).toBe(true);
});

test("a freeze of the gateway is one step on the viewers' clock", () => {
  let realMs = 1e6;
  const clock = new AwakeClock(500, () => realMs);
  realMs += 260;
  expect(clock.tick()).toBe(260);
  realMs += 60_000;
  expect([clock.nowMs(), clock.tick(), clock.nowMs()]).toEqual([760, 760, 760]);
});
