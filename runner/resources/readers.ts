import { setImmediate as nextTurn } from 'node:timers/promises';
import { GENERATOR, type WatchedProcess } from '../controller/part.ts';
import { openProcessTable } from './process-table.ts';
import { processUsage } from './process-tree.ts';
import { scrapedUsage } from './scraped-usage.ts';
import { type ReadUsage, sumOfUsages } from './usage.ts';

export function readerOf({ name, pid, metricsUrl }: WatchedProcess, table = openProcessTable()): ReadUsage {
  if (metricsUrl !== undefined) return scrapedUsage(metricsUrl);
  if (name !== GENERATOR) return processUsage(pid, table);
  // The target's processes may be the controller's children too. A worker may end between being named and being read.
  const read = processUsage(pid, table, true);
  return () => read().catch(() => undefined);
}

/** A sum that left out one who could not be read would look like less use, so it fails as a whole. */
function together(readers: readonly ReadUsage[]): ReadUsage {
  let hasFailed = false;
  let hasRestarted = false;
  return async () => {
    const reads = [];
    for (const read of readers) {
      reads.push(Promise.allSettled([read()]));
      // A hundred workers must not hold up the publisher all at once.
      await nextTurn();
    }
    const outcomes = (await Promise.all(reads)).flat();
    const usages = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' && outcome.value) || []);
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    // After a failure, the readers no longer count their CPU from the same moment.
    const isOutOfStep = hasFailed;
    hasFailed = failure !== undefined;
    hasRestarted ||= usages.some((usage) => usage.hasRestarted);
    if (failure !== undefined) throw failure.reason;
    if (usages.length === 0) return undefined;
    const sum = { ...sumOfUsages(usages), hasRestarted };
    hasRestarted = false;
    return isOutOfStep ? { ...sum, cpuMs: undefined } : sum;
  };
}

/** One reader for each name. */
export function readersOf(processes: readonly WatchedProcess[]): Map<string, ReadUsage> {
  const table = openProcessTable();
  const names = new Set(processes.map(({ name }) => name));
  return new Map(
    [...names].map((name) => {
      const readers = processes.filter((watched) => watched.name === name).map((watched) => readerOf(watched, table));
      const only = readers.length === 1 ? readers[0] : undefined;
      return [name, only ?? together(readers)];
    }),
  );
}
