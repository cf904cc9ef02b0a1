import { expect, test } from 'vitest';
import { componentLines } from './components.ts';

test('of many components, only the busiest get a line', () => {
  const figures = (cpu) => ({ cpu, peakCpu: cpu, memory: 1e6, memoryGrowth: null, restarts: 0, missedSamples: 0 });
  const components = Object.fromEntries(Array.from({ length: 55 }, (_, at) => [`edge-${at}`, figures(at)]));
  const lines = componentLines({ components });
  expect([lines.length, lines[0], lines.at(-1)]).toEqual([
    10,
    'edge-54: 54 cores (peak 54), up to 1 MB',
    'and 46 more, which report.html lists',
  ]);
});
