import { expect, test } from 'vitest';
import { resultWith } from '../result.fixture.ts';
import { yScaleOf } from './browser/y-scales.ts';
import { withEverything } from './busy-run.fixture.ts';
import { timePanels } from './panels.ts';
import { spansOf, stretchesOf } from './spans.ts';

const result = resultWith(withEverything);
const chartOf = (title, run = result) => timePanels(run).find((panel) => panel.title === title).chart;

test('faults, recovery, stalls, flaps and windows are all marked', () => {
  expect(spansOf(result).map(({ label, from, until }) => [label, from, until])).toEqual([
    ['pause gateway-2', 6, 8],
    ['recovery', 8, 8.3],
    ['flaps of group stand-1', 1, result.scenario.duration / 1000],
    ['stall of group stand-2', 2, 5],
    ['window rush', 3, 5],
  ]);
});

test('overlapping faults take a lane each, and are one stretch of "during"', () => {
  const [fault] = result.faults;
  const faults = [1000, 2000, 7000].map((beganAt) => ({ ...fault, beganAt, endedAt: beganAt + 1700 }));
  const run = { ...result, faults, run: { ...result.run, elapsed: 12_000 } };
  expect(spansOf(run).flatMap(({ kind, lane }) => (kind === 'fault' ? lane : []))).toEqual([0, 1, 0]);
  const stretches = ['before', 'during', 'after'].map((window) => stretchesOf(run, window).join(' '));
  expect(stretches).toEqual(['0,1', '1,4 7,9', '4,7 9,12']);
});

test("a budget's line is on the chart of its own viewers, for the time that it applies to", () => {
  expect(chartOf('Delivery age').limits).toMatchObject([
    { label: 'missed: worst < 2 s', value: 2000, isMissed: true },
    { label: 'budget: p50 < 1 s', over: [[3, 5]] },
  ]);
  expect(chartOf('Delivery age by group').limits).toMatchObject([{ label: 'missed: worst < 2 s (group stand-2)' }]);
  expect(chartOf('Request success rate').limits).toMatchObject([{ label: 'missed: ≥ 99.9% (login)' }]);
  expect(chartOf('Lost deliveries').limits).toEqual([]);
});

test('requests are charted by their rate, their success and their latency', () => {
  const atFault = (title) => chartOf(title).series[0].values[6];
  expect(['Requests', 'Request success rate', 'Request latency'].map(atFault)).toEqual([100, 0.9, 20]);
});

test('99%, 99.9% and 100% are each a quarter of the hit-rate axis apart', () => {
  const { place, valueAt, ticks } = yScaleOf(chartOf('Snapshot hit rate'));
  expect([0.99, 0.999, 1].map(place)).toEqual([2, 3, 4].map((height) => expect.closeTo(height)));
  expect(ticks.map(valueAt)).toEqual([0, 0.9, 0.99, 0.999, 1]);
});

test("an older result's rounded steps are never drawn above its worst", () => {
  const older = resultWith((run) => Object.assign(run.timeline.points[3].deliveryAge, { p99: 9999, max: 9999 }));
  expect(Math.max(...chartOf('Delivery age', older).series.flatMap(({ values }) => values))).toBe(
    older.deliveryAge.max,
  );
});
