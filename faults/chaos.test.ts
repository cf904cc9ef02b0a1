import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FAULT_KINDS } from '../contract/fault-schema.ts';
import { stackKind } from '../stack/stack-kind.ts';
import { drawChaos } from './chaos.ts';
import { scenarioWith } from './faults.fixture.ts';
import { needsLinks } from './plan-faults.ts';
import { kindOf } from './table.ts';

const KINDS = FAULT_KINDS.filter((kind) => kind !== 'run' && kind !== 'http');
const anyChaos = fc
  .record({
    faults: fc.integer({ min: 1, max: 100 }),
    from: fc.nat(30_000),
    spanMs: fc.integer({ min: 1, max: 30_000 }),
    longest: fc.integer({ min: 1, max: 10_000 }),
    kinds: fc.option(fc.subarray(KINDS, { minLength: 1 }), { nil: undefined }),
  })
  .map(({ spanMs, ...chaos }) => ({ ...chaos, until: chaos.from + spanMs }));

test('a drawn schedule is valid, keeps to its limits, never overlaps, and is the same for the same seed', () => {
  fc.assert(
    fc.property(anyChaos, fc.nat(), (chaos, seed) => {
      const faults = drawChaos(chaos, seed);
      expect(faults).toHaveLength(chaos.faults);
      expect(drawChaos(chaos, seed)).toEqual(faults);
      expect(faults[0].at).toBeGreaterThanOrEqual(chaos.from);
      for (const [index, fault] of faults.entries()) {
        expect(fault.at + fault.for).toBeLessThan(faults[index + 1]?.at ?? chaos.until);
        expect(fault.for).toBeLessThanOrEqual(chaos.longest);
        expect(chaos.kinds ?? KINDS).toContain(kindOf(fault));
      }
      expect(stackKind.problems({ ...scenarioWith({}), faults }, () => false)).toEqual([]);
    }),
  );
});

test('every kind comes up within fifty seeds', () => {
  const chaos = { faults: 3, from: 0, until: 9000, longest: 3000 };
  const drawn = Array.from({ length: 50 }, (_, seed) => drawChaos(chaos, seed + 1)).flat();
  expect(new Set(drawn.map(kindOf))).toEqual(new Set(KINDS));
});

test('gateways go through a proxy only when a fault needs one', () => {
  const chaos = { faults: 3, from: '1s', until: '30s' };
  expect(needsLinks(scenarioWith({ faults: [{ at: '1s', kill: 'nats', for: '1s' }] }))).toBe(false);
  expect(needsLinks(scenarioWith({ faults: [{ at: '1s', reset: 'upstream' }] }))).toBe(true);
  expect(needsLinks(scenarioWith({ chaos: { ...chaos, kinds: ['pause'] } }))).toBe(false);
  expect(needsLinks(scenarioWith({ chaos: { ...chaos, kinds: ['drop'] } }))).toBe(true);
});
