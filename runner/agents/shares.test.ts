import { expect, it } from 'vitest';
import { stackScenarioSchema } from '../../stack/scenario/stack-scenario.ts';
import { stackKind } from '../../stack/stack-kind.ts';
import { requireWorkFor, shareWorkers } from './shares.ts';

const crowd = (count: number, generator = {}) =>
  stackScenarioSchema.parse({
    name: 'a',
    duration: '1s',
    target: { stack: 'match' },
    viewers: [{ name: 'all', count }],
    generator,
  });
const agents = (...cores: number[]) => cores.map((count) => ({ cores: count, openFiles: 500_000 }));

it.for([
  ['one each for a small crowd', 30, agents(2, 64, 2), [1, 1, 1]],
  ['more to more cores', 120_000, agents(2, 10), [1, 5]],
  ['enough for the lowest open-file limit', 4000, [...agents(2), { cores: 2, openFiles: 1500 }], [2, 2]],
  ['two each for four million on a hundred', 4e6, agents(...Array(100).fill(4)), Array(100).fill(2)],
])('shares out workers: %s', ([_name, viewers, limits, shares]) => {
  expect(shareWorkers({ scenario: crowd(viewers), kind: stackKind }, limits)).toEqual(shares);
});

it('refuses more agents than there are viewers or workers', () => {
  expect(() => requireWorkFor(crowd(2), 3)).toThrow('fewer viewers');
  expect(() => requireWorkFor(crowd(20, { workers: 2 }), 3)).toThrow('generator.workers');
});
