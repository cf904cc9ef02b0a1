import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawChaos } from '../../faults/chaos.ts';
import { kindOf } from '../../faults/fault-kind.ts';
import { scenarioWith } from '../../faults/faults.fixture.ts';
import { needsLinks } from '../../faults/plan-faults.ts';
import { stackKind } from '../stack-kind.ts';
import { STACK_FAULTS } from './table.ts';

const KINDS = Object.keys(STACK_FAULTS.kinds).filter((kind) => kind !== 'run' && kind !== 'http');
const keyOf = (fault) => kindOf(fault, STACK_FAULTS).key;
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
      const faults = drawChaos(chaos, seed, STACK_FAULTS);
      expect(faults).toHaveLength(chaos.faults);
      expect(drawChaos(chaos, seed, STACK_FAULTS)).toEqual(faults);
      expect(faults[0].at).toBeGreaterThanOrEqual(chaos.from);
      for (const [index, fault] of faults.entries()) {
        expect(fault.at + fault.for).toBeLessThan(faults[index + 1]?.at ?? chaos.until);
        expect(fault.for).toBeLessThanOrEqual(chaos.longest);
        expect(chaos.kinds ?? KINDS).toContain(keyOf(fault));
      }
      expect(stackKind.problems({ ...scenarioWith({}), faults }, () => false)).toEqual([]);
    }),
  );
});

test('every kind comes up within fifty seeds', () => {
  const chaos = { faults: 3, from: 0, until: 9000, longest: 3000 };
  const drawn = Array.from({ length: 50 }, (_, seed) => drawChaos(chaos, seed + 1, STACK_FAULTS)).flat();
  expect(new Set(drawn.map(keyOf))).toEqual(new Set(KINDS));
});

test('gateways go through a proxy only when a fault needs one', () => {
  const chaos = { faults: 3, from: '1s', until: '30s' };
  expect(needsLinks(scenarioWith({ faults: [{ at: '1s', kill: 'nats', for: '1s' }] }), STACK_FAULTS)).toBe(false);
  expect(needsLinks(scenarioWith({ faults: [{ at: '1s', reset: 'upstream' }] }), STACK_FAULTS)).toBe(true);
  expect(needsLinks(scenarioWith({ chaos: { ...chaos, kinds: ['pause'] } }), STACK_FAULTS)).toBe(false);
  expect(needsLinks(scenarioWith({ chaos: { ...chaos, kinds: ['drop'] } }), STACK_FAULTS)).toBe(true);
});
