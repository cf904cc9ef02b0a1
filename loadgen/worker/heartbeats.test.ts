import { expect, test } from 'vitest';
import { Heartbeats } from './heartbeats.ts';

function oneViewer(heartbeat) {
  const seen = { nowMs: 0, beats: [], timedOutAtMs: undefined };
  const heartbeats = new Heartbeats(1, 25, {
    beat: () => seen.beats.push(seen.nowMs),
    timedOut: () => (seen.timedOutAtMs ??= seen.nowMs),
  });
  heartbeats.advance(0);
  heartbeats.set(0, heartbeat, 0);
  const runUntil = (untilMs, stepMs = 25) => {
    while (seen.nowMs < untilMs) {
      seen.nowMs += stepMs;
      heartbeats.advance(seen.nowMs);
    }
  };
  return { seen, heartbeats, runUntil };
}

test('beats on time, and times out only after the whole silence', () => {
  const { seen, heartbeats, runUntil } = oneViewer({ sendEveryMs: 500, silenceMs: 1000 });
  runUntil(900);
  heartbeats.heard(0);
  runUntil(3000);
  expect(seen).toMatchObject({ beats: [500, 1000, 1500, 2000], timedOutAtMs: 2025 });
});

test("does not take the worker's own pause for the server's silence", () => {
  const { seen, runUntil } = oneViewer({ silenceMs: 1000 });
  runUntil(60_000, 60_000);
  runUntil(60_500);
  expect(seen.timedOutAtMs).toBeUndefined();
});
