import { setTimeout as sleep } from 'node:timers/promises';
import type { Audit, RecordCheck } from '../../contract/driver.ts';
import { formatCount, formatMs } from '../../contract/format.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { Schedule } from '../../loadgen/plan/schedule.ts';
import type { RunClock } from '../../loadgen/run-clock.ts';
import type { Counts } from '../../loadgen/tally/scope.ts';

/** Audits the target once the load is over. Where the plan's origin is `log`, it gives every event in the target's log. */
export type Conclusion = (audit: Audit, startEpochMs: number) => Promise<readonly EventRecord[]>;

const ASK_AGAIN_MS = 100;
/** Beyond the drain, for reading the logs. */
const AUDIT_WITHIN_MS = 120_000;

/** A turn may wait for a connection, then for its reply, then for a second request or the sight of its write. */
export function longestTurnMs({ load, groups }: Plan): number {
  const loads = [...(load?.requests ?? []), ...groups.flatMap(({ writes = [] }) => writes)];
  return 4 * Math.max(0, ...loads.map(({ timeout }) => timeout));
}

/** Each load whose turns were not all taken. */
export function shortfalls({ load, groups, durationMs }: Plan, counts: Counts): string[] {
  const least = new Map(groups.flatMap(({ writes = [] }) => writes.map(({ name }) => [name, 1])));
  for (const each of load?.requests ?? [])
    least.set(each.name, (least.get(each.name) ?? 0) + new Schedule(each, 1, durationMs).count);
  return [...least].flatMap(([name, planned]) => {
    const taken = counts.of(`request:${name}:turns`);
    if (taken >= planned) return [];
    return taken === 0
      ? `The load "${name}" was never offered. Check its times, and that its viewers had joined by then.`
      : `Only ${formatCount(taken)} of the ${formatCount(planned)} turns of "${name}" were offered.`;
  });
}

export function runConclusion(
  conclude: Conclusion,
  { notes, record, drainMs }: { notes: readonly unknown[]; record: RecordCheck; drainMs: number },
  clock: RunClock,
): Promise<readonly EventRecord[]> {
  const deadlineMs = clock.now() + drainMs;
  async function until(isSettled: () => boolean | Promise<boolean>): Promise<boolean> {
    while (!(await isSettled())) {
      if (clock.isStopped || clock.now() > deadlineMs) return false;
      await sleep(ASK_AGAIN_MS);
    }
    return true;
  }
  const withinMs = drainMs + AUDIT_WITHIN_MS;
  return Promise.race([
    conclude({ notes, record, until }, clock.startEpochMs),
    clock.stopped.then(() => []),
    sleep(withinMs, undefined, { ref: false }).then(() => {
      throw new Error(`it did not end within ${formatMs(withinMs)}`);
    }),
  ]);
}
