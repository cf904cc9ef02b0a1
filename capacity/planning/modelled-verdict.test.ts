import { expect, test } from 'vitest';
import { stackKindLoader } from '../../stack/kind-loader.ts';
import { shortSearch } from '../fixtures/short-search.fixture.ts';
import { simulate } from '../simulation/simulate.ts';
import { judgeModelled } from './modelled-verdict.ts';
import { modellerFor } from './modelling.ts';
import { savedScenarioOf } from './saved-scenario.ts';

const search = shortSearch([]);
const modelOf = await modellerFor(await savedScenarioOf(search, [stackKindLoader]), search);
const { measurements } = simulate(modelOf(500, { kind: 'dedicated', gateways: 1, bytesPerSecond: 1e9 }));
const withFigures = (p99: number, slowDrops = 0) => ({
  ...measurements,
  slowDrops,
  deliveryAge: { ...measurements.deliveryAge, p99, floor: { ...measurements.deliveryAge.floor!, p99 } },
});
const usual = withFigures(100);

test.each([
  ['deliveryAge.p99 < 131ms', [], 'pass', []],
  ['deliveryAge.p99 < 129ms', [], 'inconclusive', ['modelAtHighCosts']],
  ['deliveryAge.p99 < 73ms', [], 'inconclusive', ['modelAtLowCosts']],
  ['deliveryAge.p99 < 71ms', [], 'fail', []],
  ['deliveryAge.p99 > 90ms', [], 'inconclusive', ['modelAtHighCosts']],
  ['deliveryAge.p99 < 200ms', [withFigures(210)], 'inconclusive', ['modelAtHighCosts']],
  ['deliveryAge.p99 < 50ms', [withFigures(45)], 'inconclusive', ['modelAtLowCosts']],
  ['slowDrops == 0', [withFigures(100, 3)], 'inconclusive', ['modelAtHighCosts']],
  ['deliveryAge.p99 < 1ms when slowDrops > 0', [withFigures(100, 3)], 'inconclusive', undefined],
  ['generator.clockError < 1ms', [], 'inconclusive', ['budgetUnsure']],
])('with a modelled p99 of 100 ms, %s is settled only if the whole range agrees', (rule, ends, verdict, kinds) => {
  const judgement = judgeModelled({ usual, ends }, [rule]);
  expect(judgement.verdict).toBe(verdict);
  if (kinds === undefined) return;
  expect(judgement.doubts.map(({ kind }) => kind)).toEqual(kinds);
  expect(judgement.budgets[0]?.verdict).toBe(verdict);
  expect(judgement.reasons).toHaveLength(verdict === 'pass' ? 0 : 1);
});

test('a budget that the whole range misses fails the run, beside one that is open', () => {
  const { verdict, reasons } = judgeModelled({ usual, ends: [] }, ['deliveryAge.p99 < 10ms', 'deliveryAge.p99 < 90ms']);
  expect([verdict, reasons]).toEqual([
    'fail',
    [expect.stringContaining('budget is < 10 ms'), expect.stringContaining('anything from 71.9 ms to 130 ms')],
  ]);
});
