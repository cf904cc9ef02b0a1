import { expect, test } from 'vitest';
import { pageUsage } from './scraped-usage.ts';

const page = (cpu, start = 1000) =>
  `process_cpu_seconds_total ${cpu}\nprocess_resident_memory_bytes 5e7\nprocess_start_time_seconds ${start}\n`;

test('a metric is the sum of its own series, and of no other', () => {
  const read = pageUsage();
  const labelled = (cpu) =>
    `process_cpu_seconds_total{a="x y"} ${cpu} 1700000000\r\nprocess_cpu_seconds_total{a="}"} ${cpu}\nother_process_cpu_seconds_total ${9 * cpu}\nprocess_resident_memory_bytes{a="1"} 1\nprocess_resident_memory_bytes{a="2"} 2e0\n`;
  expect(read(labelled(1)).cpuMs).toBeUndefined();
  expect(read(labelled(1.5))).toMatchObject({ cpuMs: 1000, memoryBytes: 3, hasRestarted: false });
});

test('a restart is known by a lower counter or a new start time, and gives no CPU for that second', () => {
  const read = pageUsage();
  const usages = [page(9), page(1), page(1.5, 1001), page(2, 1060), page(3, 1060)].map(read);
  expect(usages.map(({ cpuMs }) => cpuMs)).toEqual([undefined, undefined, 500, undefined, 1000]);
  expect(usages.map(({ hasRestarted }) => hasRestarted)).toEqual([false, true, false, true, false]);
});

test.each(['', '<html>', page('NaN'), page('+Inf'), page(-1)])('%j is no reading, and is not counted from', (text) => {
  const read = pageUsage();
  read(page(1));
  expect(() => read(text)).toThrow('it has no process_cpu_seconds_total');
  expect(read(page(2)).cpuMs).toBe(1000);
});
