import fc from 'fast-check';
import { expect, test } from 'vitest';
import { count, NO_COUNTS } from './counts.ts';
import { design } from './design.ts';
import { doubleCount } from './flaws/double-count.ts';

const SEEDED = { seed: 7, numRuns: 300 };
const logs = fc
  .array(fc.record({ link: fc.constantFrom('a', 'b', '__proto__'), clicks: fc.integer({ min: 1, max: 100 }) }), {
    minLength: 1,
    maxLength: 60,
  })
  .map((batches) =>
    batches.map(({ link, clicks }, index) => ({
      position: index + 1,
      value: { id: `${index}`, link, at: 0, users: Array(clicks).fill(0) },
    })),
  );
/** Each delivery goes some way back, as after a crash, and then some way on. */
const deliveries = fc.array(fc.record({ back: fc.nat(10), on: fc.nat(10) }));

function sums(log) {
  const totals = new Map();
  for (const { value } of log) totals.set(value.link, (totals.get(value.link) ?? 0) + value.users.length);
  return totals;
}

function history(log, steps) {
  const states = [NO_COUNTS];
  for (const { back, on } of [...steps, { back: 0, on: log.length }]) {
    const stored = JSON.parse(JSON.stringify(states.at(-1)));
    states.push(count(stored, log.slice(Math.max(0, stored.through - back), stored.through + on)));
  }
  return states;
}

test('any batching and any redelivery give the sum of the log', () => {
  fc.assert(
    fc.property(logs, deliveries, (log, steps) => {
      const { through, totals } = history(log, steps).at(-1)!;
      expect([through, new Map(totals)]).toEqual([log.length, sums(log)]);
    }),
    SEEDED,
  );
});

test('each stored state is the sum through its offset, and no offset goes back', () => {
  fc.assert(
    fc.property(logs, deliveries, (log, steps) => {
      const states = history(log, steps);
      for (const [index, { through, totals }] of states.entries()) {
        expect(new Map(totals)).toEqual(sums(log.slice(0, through)));
        expect(through).toBeGreaterThanOrEqual(states[index - 1]?.through ?? 0);
      }
    }),
    SEEDED,
  );
});

test('double-count is right until something is redelivered', () => {
  const flawed = doubleCount.design!(design).count;
  fc.assert(
    fc.property(logs, (log) => {
      const once = flawed(NO_COUNTS, log);
      expect(new Map(once.totals)).toEqual(sums(log));
      expect(new Map(flawed(once, log.slice(-1)).totals)).not.toEqual(sums(log));
    }),
    SEEDED,
  );
});
