import { expect, test } from 'vitest';
import { stackScenarioSchema } from '../../stack/scenario/stack-scenario.ts';
import { stackKind } from '../../stack/stack-kind.ts';
import {
  audienceTrial,
  idleTrial,
  joinRatesOf,
  joinRateTrial,
  peakJoinRate,
  sizeTrial,
  steadyTrial,
} from './trial-shapes.ts';

const scenario = stackScenarioSchema.parse({
  name: 'shapes',
  duration: '20s',
  target: { stack: 'match', gateways: 2 },
  viewers: [
    { name: 'steady', count: 4000, over: '4s' },
    { name: 'wall', count: 1000, at: '8s' },
  ],
  faults: [{ at: '12s', kill: 'gateway', for: '2s' }],
  budgets: ['groups.wall.joinTime.p99 < 1s'],
});

test('a larger audience joins no faster, in a longer run', () => {
  const trial = audienceTrial(20_000, 1000, [1, 1])(scenario);
  expect(peakJoinRate(trial, [1, 1])).toBeLessThanOrEqual(1000);
  expect(trial.duration).toBe(80_000);
  expect(trial.faults[0]).toMatchObject({ at: 48_000, for: 2000 });
});

test('a trial is at most ten times as long as its scenario', () => {
  expect(audienceTrial(1e6, 1000, [1, 1])(scenario).duration).toBe(200_000);
});

test('a join-rate trial makes no group slower than it was', () => {
  const crowd = audienceTrial(5000, 1000, [1, 1])(scenario);
  expect(joinRatesOf(crowd, [1, 1])).toEqual({ least: 1000, most: 4000 });
  expect(joinRateTrial(2000, [1, 1])(crowd).viewers.map(({ over }) => over)).toEqual([2000, 500]);
  expect(joinRateTrial(10, [1, 1])(crowd).viewers.map(({ over }) => over)).toEqual([4000, 1000]);
});

test('every kind of trial is a valid scenario', () => {
  const outline = stackKind.outline(scenario);
  const shapes = [
    audienceTrial(2, 1000, [1, 1]),
    idleTrial(100, outline),
    steadyTrial(5000, 700),
    sizeTrial(200, outline),
  ];
  expect(shapes.flatMap((shape) => stackKind.problems(shape(scenario), () => false))).toEqual([]);
});
