import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ClockOffset } from './clock-offset.ts';

const ping = (clock: ClockOffset, atMs: number, offsetMs: number, outMs: number, backMs: number) =>
  clock.ping(atMs, atMs + outMs + offsetMs, atMs + outMs + backMs);

it('goes by the quickest ping, and is not made less sure by one slow one', () => {
  const clock = new ClockOffset();
  ping(clock, 0, 100, 40, 2);
  ping(clock, 50, 100, 0.2, 0.2);
  expect(clock.adopt()).toBeCloseTo(100);
  expect([clock.errorMs, clock.leastRoundTripMs]).toEqual([expect.closeTo(0.2), expect.closeTo(0.4)]);
  ping(clock, 60, 100, 300, 90);
  expect(clock.errorMs).toBeLessThan(0.5);
});

it('never claims less error than there is, however uneven the paths and whatever a sound clock drifts', () => {
  const delay = fc.double({ min: 0.01, max: 80, noNaN: true });
  const pings = fc.array(fc.tuple(delay, delay), { minLength: 2, maxLength: 60 });
  fc.assert(
    fc.property(
      fc.integer({ min: -1e9, max: 1e9 }),
      fc.integer({ min: -200, max: 200 }),
      pings,
      (base, ppm, delays) => {
        const clock = new ClockOffset();
        for (const [index, [outMs, backMs]] of delays.entries()) {
          const offsetMs = base + (ppm / 1e6) * index * 1000;
          ping(clock, index * 1000, offsetMs, outMs, backMs);
          expect(Math.abs(clock.adopt() - offsetMs)).toBeLessThanOrEqual(clock.errorMs + 1e-6);
        }
        expect(clock.jumpMs).toBeLessThan(0.3);
      },
    ),
  );
});

it('tells a jump from drift', () => {
  const clock = new ClockOffset();
  ping(clock, 0, 100, 0.5, 0.5);
  clock.adopt();
  ping(clock, 200, 150, 0.5, 0.5);
  expect([clock.jumpMs, clock.errorMs]).toEqual([49, 50.5]);
});
