import { setTimeout as sleep } from 'node:timers/promises';
import type { Doubt } from '../../contract/doubt.ts';
import type { Audit } from '../../contract/driver.ts';
import { formatMs } from '../../contract/format.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { Schedule } from '../../loadgen/plan/schedule.ts';
import type { RunClock } from '../../loadgen/run-clock.ts';
import { checkRecorder, ruleRecorder } from '../../loadgen/tally/checks.ts';
import type { Counts } from '../../loadgen/tally/scope.ts';
import type { RunPart } from './part.ts';
import type { RunCore } from './run-core.ts';

/** Audits the target once the load is over. Where the plan's origin is `log`, it gives every event in the target's log. */
export type LoadAudit = (audit: Audit, startEpochMs: number) => Promise<readonly EventRecord[]>;

const ASK_AGAIN_MS = 100;
/** An audit may take this much longer than the drain, to read the target's logs. */
const AUDIT_WITHIN_MS = 120_000;

/** A turn may wait for a connection, then for its reply, then for a second request or the sight of its write. */
function longestTurnMs({ load, groups }: Plan): number {
  const loads = [...(load?.requests ?? []), ...groups.flatMap(({ writes = [] }) => writes)];
  return 4 * Math.max(0, ...loads.map(({ timeout }) => timeout));
}

/** Gives a doubt for each load whose turns were not all taken. Writes, and a traced run's requests, need only one. */
function shortfalls({ load, groups, durationMs, traced }: Plan, counts: Counts): Doubt[] {
  const least = new Map(groups.flatMap(({ writes = [] }) => writes.map(({ name }) => [name, 1])));
  for (const each of load?.requests ?? [])
    least.set(each.name, (least.get(each.name) ?? 0) + (traced ? 1 : new Schedule(each, 1, durationMs).count));
  return [...least].flatMap(([name, planned]) => {
    const taken = counts.of(`request:${name}:turns`);
    return taken >= planned ? [] : { kind: 'loadShort', load: name, taken, planned };
  });
}

function auditInTime(
  auditLoad: LoadAudit,
  audit: Omit<Audit, 'until'>,
  drainMs: number,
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
    auditLoad({ ...audit, until }, clock.startEpochMs),
    clock.stopped.then(() => []),
    sleep(withinMs, undefined, { ref: false }).then(() => {
      throw new Error(`it did not end within ${formatMs(withinMs)}`);
    }),
  ]);
}

/** Waits for the workers' last requests and writes, and then audits the target against their notes. */
export function loadEndingPart(core: RunCore, auditLoad: LoadAudit | undefined, patienceMs: number): RunPart {
  const { plan, run, tally, totals, pool, events } = core;
  const { load } = plan;
  if (load === undefined) return {};
  const notes: unknown[] = [];
  return {
    hear(_worker, message) {
      if (message.type === 'loadFinished') notes.push(message.notes);
    },
    async afterLoad(clock) {
      const finished = pool.ask(() => ({ type: 'finishLoad' }), 'loadFinished', longestTurnMs(plan) + patienceMs);
      await Promise.race([finished, clock.stopped]);
      if (clock.isStopped) return;
      run.doubt(...shortfalls(plan, totals.all.counts));
      if (auditLoad === undefined) return;
      // With a worker's notes missing, an audit would find more in the target than was sent, and blame the target.
      const isWhole = notes.length === plan.workers;
      const record = isWhole ? checkRecorder(load.checks ?? {}, () => tally.at(run.nowMs)) : () => undefined;
      const rule = isWhole ? ruleRecorder(record, () => tally.at(run.nowMs)) : () => undefined;
      try {
        for (const event of await auditInTime(auditLoad, { notes, record, rule }, plan.drainMs, clock))
          events.relay.sight(event);
      } catch (error) {
        run.doubtOnError('loadAuditFailed')(error);
      }
    },
  };
}
