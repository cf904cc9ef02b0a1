import { expect, test } from 'vitest';
import type { Result } from '../../contract/result.ts';
import { calibrate, type TrialRun } from './calibrate.ts';

interface Made {
  viewers: number;
  bytes?: number;
  deliveryUs?: number;
  verdict?: string;
  metered?: boolean;
  slowest?: number;
}

/** Ten seconds of a server with known costs. Its CPU is read a third of a step late, as a real one's may be. */
function trial(kind: TrialRun['trial']['kind'], made: Made): TrialRun {
  const { viewers, bytes = 200, deliveryUs = 6, verdict = 'pass', metered = true, slowest = 3 } = made;
  const joinsAt = (step: number) => (step === (kind === 'idle' ? 0 : 1) ? viewers : 0);
  const watching = (step: number) => (step >= 1 ? viewers : 0);
  const requestsAt = (step: number) => (kind === 'idle' && step === 6 ? 20_000 : 0);
  const workUs = (step: number) =>
    100 * joinsAt(step) + 20 * requestsAt(step) + watching(step - 1) * (deliveryUs + (0.5 * (bytes - 200)) / 1000);
  const useAt = (step: number) => ({
    cpu: 0.05 + (2 * workUs(step) + workUs(step - 1)) / 3e6,
    memoryBytes: 5e7 + 3000 * watching(step),
  });
  const points = Array.from({ length: 10 }, (_, step) => ({
    at: 1000 * step,
    viewers: watching(step),
    joins: joinsAt(step),
    failedJoins: 0,
    disconnects: 0,
    events: 1,
    deliveries: watching(step - 1),
    deliveryAge: { p99: (step === 5 ? slowest : 1) * (4 + 0.99 * viewers * (step === 2 ? 0.012 : 0.005)) },
    snapshots: { requests: joinsAt(step) },
    bytes: { stream: bytes * watching(step - 1), snapshots: 700 * joinsAt(step) },
    resources: metered ? { target: useAt(step), generator: useAt(step) } : {},
  }));
  const deliveryAge = { count: 1, p50: 4 };
  const result = {
    verdict,
    viewers: { peak: viewers },
    events: { planned: 10 },
    resyncs: { total: 0 },
    snapshots: { requests: viewers },
    deliveryAge,
    undisturbed: { deliveryAge },
    joinTime: { p50: 3 },
    httpLoad: kind === 'idle' ? { requests: 20_000, errors: 0 } : null,
    scenario: { duration: 10_000, publish: { rate: 1 } },
    timeline: { step: 1000, points },
  };
  return { trial: { kind, joinsPerSecond: viewers }, result: result as unknown as Result };
}

const idle = trial('idle', { viewers: 1 });

test('it recovers known costs, less what the server spends when idle', () => {
  const runs = [trial('viewers', { viewers: 8000 }), idle, trial('size', { viewers: 8000, bytes: 8200 })];
  const { target, bytesPerDelivery, bytesPerSnapshot, unevenness, fanOutUs, firstEventUs, crowding } = calibrate(
    runs,
    1,
  );
  expect(target.deliveryUs?.value).toBeCloseTo(6, 1);
  expect(target.kilobyteUs?.value).toBeCloseTo(0.5, 2);
  expect(target.joinUs?.value).toBeCloseTo(99, -1);
  expect(target.snapshotUs?.value).toBeCloseTo(20, 1);
  expect(target.memoryPerViewerBytes?.value).toBe(3000);
  expect([bytesPerDelivery?.value, bytesPerSnapshot?.value]).toEqual([200, 700]);
  expect(unevenness.factors.at(-1)).toBe(3);
  expect(fanOutUs?.value).toBeCloseTo(5, 2);
  expect(firstEventUs?.value).toBeCloseTo(7, 2);
  expect(crowding).toBeNull();
});

test('crowding is what both sides spend with too many workers, against the usual, and leaves the usual alone', () => {
  const crowdedBy = (deliveryUs: number) =>
    calibrate([trial('viewers', { viewers: 8000 }), idle, trial('crowded', { viewers: 8000, deliveryUs })], 1);
  expect(crowdedBy(9).crowding?.value).toBeCloseTo(1.5, 2);
  expect(crowdedBy(9).target.deliveryUs?.high).toBeCloseTo(6, 1);
  expect(crowdedBy(5).crowding?.value).toBe(1);
});

test('one noisy trial does not make all fan-outs uneven', () => {
  const runs = [1.2, 9, 1.5].map((slowest) => trial('viewers', { viewers: 8000, slowest }));
  expect(calibrate([...runs, idle], 1).unevenness.factors.at(-1)).toBe(1.5);
});

test('the spread is of the busiest trials that passed', () => {
  const runs = [
    trial('viewers', { viewers: 2000, deliveryUs: 50 }),
    trial('viewers', { viewers: 6000, deliveryUs: 8 }),
    trial('viewers', { viewers: 8000, deliveryUs: 6 }),
    trial('viewers', { viewers: 9000, deliveryUs: 2, verdict: 'fail' }),
    idle,
  ];
  const { value, low, high, trials } = calibrate(runs, 1).target.deliveryUs!;
  expect([low, value, high, trials].map(Math.round)).toEqual([6, 7, 8, 2]);
});

test('what was not measured, or is too small to measure, is null and never zero', () => {
  const unmetered = calibrate([trial('viewers', { viewers: 8000, metered: false })], 1);
  expect(Object.values(unmetered.target)).toEqual([null, null, null, null, null, null]);
  expect(calibrate([trial('viewers', { viewers: 2, deliveryUs: 50_000 })], 1).target.deliveryUs).toBeNull();
  expect(unmetered.bytesPerDelivery?.value).toBe(200);
  expect(calibrate([trial('viewers', { viewers: 20 }), idle], 1).target).toMatchObject({
    deliveryUs: null,
    joinUs: null,
  });
});
