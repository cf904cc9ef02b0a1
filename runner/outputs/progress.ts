import { formatCount, formatMs } from '../../contract/format.ts';
import { joinRateOf } from '../../loadgen/plan/plan-groups.ts';
import { percentilesOf } from '../../loadgen/tally/scope.ts';
import { printable } from '../../reports/markup.ts';
import { sumOfBehind } from '../controller/worker-vitals.ts';
import type { LiveRun, PartStarter } from '../live-run.ts';
import { audienceOf } from '../machine/sizing.ts';
import { writeUnguarded } from '../secrets/process-output.ts';

const TERMINAL_EVERY_MS = 250;
const LOG_EVERY_MS = 5000;

const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

function planLines({ loaded, plan, target }: LiveRun): string[] {
  const { scenario } = loaded;
  const groups = plan.groups.map((group) => {
    const { mean, peak } = joinRateOf(group);
    const rate = (joins: number): string => formatCount(joins < 10 ? joins : Math.round(joins));
    const pace =
      group.over === 0
        ? 'all at once'
        : `over ${formatMs(group.over)}, ${rate(mean)} joins/s${peak > mean ? ` (${rate(peak)}/s at the peak)` : ''}`;
    return `  ${group.name}: ${plural(group.count, 'viewer')} from ${group.wavesAtMs.slice(0, 5).map(formatMs).join(', ')}, ${pace}`;
  });
  return [
    `${scenario.name}: ${plural(audienceOf(scenario), 'viewer')} for ${formatMs(scenario.duration)} on ${target.description}, from ${plural(plan.workers, 'worker')}, seed ${scenario.seed}`,
    ...groups,
    ...target.faults.map(
      ({ name, atMs, forMs }) => `  fault at ${formatMs(atMs)}: ${name}${forMs > 0 ? ` for ${formatMs(forMs)}` : ''}`,
    ),
  ];
}

/** Trouble comes before the totals, since a narrow terminal cuts off the end of the line. */
function statusLine({ run, plan }: LiveRun): string {
  const { counts, histograms } = run.totals.all;
  const behind = sumOfBehind(run.behind);
  const ages = histograms.get('deliveryAge')?.measured;
  const seconds = Math.max(0, Math.round(run.nowMs / 1000));
  const troubles = {
    misrouted: counts.of('misrouted'),
    corrupted: run.corrupted,
    'failed joins': counts.of('failedJoins'),
    disconnects: counts.of('disconnects'),
    'slow drops': counts.of('slowDrops'),
  };
  return [
    run.nowMs > plan.durationMs + 500 ? `${seconds}s draining` : `${seconds}s/${Math.round(plan.durationMs / 1000)}s`,
    `${formatCount(run.totals.connected)} viewers`,
    ...(behind.viewers > 0 ? [`${formatCount(behind.viewers)} behind by up to ${formatMs(behind.worstMs)}`] : []),
    ...Object.entries(troubles).flatMap(([name, count]) => (count > 0 ? `${formatCount(count)} ${name}` : [])),
    `${formatCount(counts.of('event:accepted'))} events`,
    `${formatCount(ages?.totalCount ?? 0)} deliveries`,
    `p99 age ${formatMs(percentilesOf(ages).p99)}`,
  ].join(' | ');
}

/** Shows one live line on a terminal, and a plain line every few seconds anywhere else. */
export const showStatus: PartStarter = (live) => {
  const { stdout } = process;
  const isLive = stdout.isTTY && !process.env.CI;
  const timer = setInterval(
    () =>
      writeUnguarded(
        isLive ? `\r${statusLine(live).slice(0, (stdout.columns || 80) - 1)}\x1b[K` : `${statusLine(live)}\n`,
      ),
    isLive ? TERMINAL_EVERY_MS : LOG_EVERY_MS,
  );
  return {
    close() {
      clearInterval(timer);
      if (isLive) writeUnguarded('\r\x1b[K');
    },
  };
};

/** States the plan, and then shows the status. */
export const showProgress: PartStarter = (live) => {
  console.log(planLines(live).map(live.loaded.redact).map(printable).join('\n'));
  return showStatus(live);
};
