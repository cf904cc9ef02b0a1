import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stackKindLoader } from '../../stack/kind-loader.ts';
import { savedSearch, shortSearch } from '../fixtures/short-search.fixture.ts';
import { capacitySummary } from '../report/capacity-summary.ts';
import { zoneAdvice } from '../report/plan-words.ts';
import { noiseWarning } from '../report/trust.ts';
import { capacityPage } from './capacity-file.ts';
import { FLEET_SETTINGS, USUAL_DEPLOYMENT } from './deployment.ts';
import { resized, sizeFleets } from './fleets.ts';
import { playFleet } from './losses.ts';
import { MODEL_ERROR } from './model-error.ts';
import { modellerFor } from './modelling.ts';
import { planCapacity } from './plan.ts';
import { savedScenarioOf } from './saved-scenario.ts';

async function planFor(capacity, changes = {}) {
  const targeted = await savedScenarioOf(capacity, [stackKindLoader]);
  const deployment = { ...capacity.plan.wishes, audience: 1e6, ...changes };
  const plan = (await planCapacity(targeted, capacity, deployment))!;
  return {
    plan,
    planning: { ...targeted, capacity, deployment, joinRate: 1 },
    page: () => capacityPage({ ...capacity, plan }),
  };
}

test("the model's error is that of the runs in the manual", () => {
  const manual = readFileSync(new URL('../../docs/reference/capacity-model.md', import.meta.url), 'utf8');
  const errors = [...manual.matchAll(/s \(([+-]?\d+)%\)/g)].map(([, percent]) => Number(percent) / 100);
  expect(MODEL_ERROR).toMatchObject({
    runs: errors.length / 3,
    least: Math.min(...errors),
    most: Math.max(...errors),
    median: errors.map(Math.abs).sort((a, b) => a - b)[(errors.length - 1) / 2],
  });
});

test("a plan's range holds the model's error, and more gateways mend a zone's loss that load causes", async () => {
  const quickly = { base: 20, max: 20, jitter: 1 };
  const search = shortSearch(['deliveryAge.p99 < 150ms', 'joinTime.p99 < 250ms'], quickly);
  const { plan, planning, page } = await planFor(search, { headroom: 0 });
  const limit = plan.bounds[0]!.viewers;
  // The search for each end stops within 8% of its answer.
  expect(plan.limitRange!.low / limit).toBeLessThan(0.77 / 0.92);
  expect(plan.limitRange!.high / limit).toBeGreaterThan(1.39 * 0.92);
  expect(await page()).toMatch(/<b>Join time p99<\/b><span class="badge planned">sets the limit/);

  expect(plan.fleets[2]?.modelled?.missed).toEqual(['deliveryAge.p99 < 150ms']);
  const gateways = Number(/would mend a zone's loss: it takes (\d+)/.exec(zoneAdvice(plan) ?? '')?.[1]);
  const mended = playFleet(planning, await modellerFor(planning, search), 1e6, { gateways, spare: gateways / 3 });
  expect(mended.missed).toEqual([]);
  expect(zoneAdvice(resized(search, plan, { ...plan.wishes, headroom: 0.9 }))).toBeUndefined();
  expect(zoneAdvice(resized(search, plan, { ...plan.wishes, zones: 4 }))).toBeUndefined();
});

test("no number of gateways mends a zone's loss that the backoff causes, and memory is charted where it binds", async () => {
  const { plan, page } = await planFor(shortSearch(['deliveryAge.p99 < 100ms']), { gatewayMemoryBytes: 7e7 });
  expect(zoneAdvice(plan)).toMatch(/would not mend.*still misses deliveryAge.p99 < 100ms/);
  expect(plan.binding?.points).toContainEqual({ viewers: 1208, value: 62_190_000 + 1208 * 6463 });
  expect(await page()).toMatch(/<b>Memory of a gateway<\/b><span class="badge planned">sets the limit/);
});

const quiet = savedSearch('capacity-v1-crowded');
const deployments = fc.record({
  audience: fc.integer({ min: 1, max: 1e8 }),
  headroom: fc.integer({ min: 0, max: 9999 }).map((parts) => parts / 10_000),
  zones: fc.integer({ min: 2, max: 100 }),
  hoursPerMonth: fc.integer({ min: 1, max: 744 }),
  prices: fc
    .integer({ min: 0, max: 1e12 })
    .map((parts) => ({ coreHour: parts / 1e9, gigabyteHour: 0.005, gigabyteSent: null })),
  currency: fc.constantFrom('USD', '€', undefined),
});

test('each field reads back what it shows, and each fleet lies in its range and outlasts its loss', () => {
  const limits = { bounds: quiet.plan!.bounds, limitRange: { low: 70_000, high: 130_000 } };
  const property = fc.property(deployments, (changes) => {
    const deployment = { ...USUAL_DEPLOYMENT, ...changes };
    for (const { read, show } of Object.values(FLEET_SETTINGS))
      expect({ ...deployment, ...read(show(deployment), deployment, 1) }).toEqual(deployment);
    const usable = 1 - deployment.headroom;
    for (const { gateways, spare, monthlyCost, range } of sizeFleets(quiet, limits, deployment).fleets) {
      expect((gateways - spare) * 92_338 * usable).toBeGreaterThanOrEqual(deployment.audience);
      expect(range!.gateways.high * 70_000 * usable + 1e-6).toBeGreaterThanOrEqual(deployment.audience);
      expect(range!.gateways.low).toBeLessThanOrEqual(gateways);
      expect(range!.monthlyCost!.low <= monthlyCost! && monthlyCost! <= range!.monthlyCost!.high).toBe(true);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('trials are quoted as they were, and a calibration is noisy only if they disagree', () => {
  expect(noiseWarning(quiet)).toEqual([]);
  const uneven = structuredClone(quiet);
  uneven.trials[2]!.ageP99Ms = 102;
  uneven.trials[3]!.ageP99Ms = 194;
  uneven.plan!.fit = { measuredMs: 148, modelledMs: 140 };
  const summary = capacitySummary(uneven);
  expect(summary).toContain('the trials gave 102 ms and 194 ms');
  expect(summary).toContain('noisy: the p99 age was 194 ms with 10,000 viewers but 102 ms with the same number');
  expect(summary).not.toContain('148');
  expect(noiseWarning(savedSearch('capacity-v1'))[0]).toContain('CPU per delivery ranged from 6.56 to 10 µs');
});
