import fc from 'fast-check';
import { expect, test } from 'vitest';
import { holds, parseRule } from './budget-rule.ts';
import { UsageError } from './errors.ts';
import { findFigure } from './figure-path.ts';

test.each([
  ['deliveryAge.p99<1s', { path: 'deliveryAge.p99', operator: '<', limit: 1000, unit: 'ms' }],
  ['groups.a.joinTime.max ≤ 1m 30s', { operator: '<=', limit: 90_000 }],
  ['faults.0.recoveryTime < 1.5 s', { limit: 1500, unit: 'ms' }],
  ['viewers.joined ≥ 10,000', { operator: '>=', limit: 10_000, unit: 'count' }],
  ['system.peakUnreadBytes < 1MB', { limit: 1e6, unit: 'bytes' }],
  ['snapshots.hitRate >= 99% when snapshots.requests >= 10k', { limit: 0.99, when: { limit: 10_000 } }],
  ['groups.when.slowDrops == 0', { path: 'groups.when.slowDrops', limit: 0 }],
])('reads %s', (text, rule) => {
  expect(parseRule(text)).toMatchObject({ ...rule, text });
});

test.each([
  ['p99<1s', '"deliveryAge.p99" or "joinTime.p99"'],
  ['deliveryAge.p99.9 < 1s', 'p50, p90, p99, p999, max'],
  ['deliveryAge.p95 < 1s', 'p50, p90, p99, p999, max'],
  ['delivryAge.p99 < 1s', 'did you mean "deliveryAge"'],
  ['deliveryAge < 1s', 'add one of its parts'],
  ['deliveryAge.p99 < 1000', 'no unit'],
  ['snapshots.hitRate >= 99', 'more than 100%'],
  ['deliveries.lost < 1%', 'not a number'],
  ['slowDrops = 0', 'use =='],
  ['generator.saturated == 0', 'not a figure'],
  ['constructor == 0', 'not a figure'],
  ['faults.first.recoveryTime < 1s', 'index'],
  ['slowDrops == 0 and disconnects == 0', 'one comparison'],
  ['slowDrops == 0 when', 'needs a figure'],
])('refuses %s', (text, cause) => {
  expect(() => parseRule(text)).toThrow(cause);
});

test("a gateway's name may hold dots", () => {
  const path = 'gateways.127.0.0.1:8080.deliveryAge.p99';
  expect(findFigure(path).keys).toEqual(['gateways', '127.0.0.1:8080', 'deliveryAge', 'p99']);
  expect(findFigure(path).unit).toBe('ms');
});

test('a rule holds exactly when its comparison does, however it is spaced', () => {
  const signs = { '<': [-1], '<=': [-1, 0], '==': [0], '>=': [0, 1], '>': [1] };
  const parts = fc.tuple(fc.constantFrom(...Object.entries(signs)), fc.nat(1e6), fc.constantFrom('', ' ', '\t'));
  fc.assert(
    fc.property(parts, fc.constantFrom(-1, 0, 1), ([[operator, holdsAt], ms, gap], sign) => {
      const rule = parseRule(['joinTime.p50', operator, ms / 1000, 's'].join(gap));
      expect(holds(ms + sign, rule)).toBe(holdsAt.includes(sign));
      expect(holds(Number.NaN, rule)).toBe(false);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('any text gives a rule or a UsageError', () => {
  const word = fc.constantFrom(...'groups faults tags deliveryAge p99 0 . . . < == 1s when __proto__'.split(' '), ' ');
  fc.assert(
    fc.property(fc.array(word), (words) => {
      try {
        return Number.isFinite(parseRule(words.join('')).limit);
      } catch (error) {
        return error instanceof UsageError;
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each(['250ms', '0.25s', '250'])('the limit of the publish queue may be written as %s', (limit) => {
  expect(parseRule(`generator.publishQueue < ${limit}`)).toMatchObject({ limit: 250, unit: 'ms' });
});
