// Puts k6 and autocannon on the bundled system during one Grandstand run, prints everyone's figures side by side, and
// fails if any count differs. Build first. The arguments are the command that starts k6, which is `k6` by default.
//   npx jiti bench/agreement.ts [command...]

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { resolveScenario } from '../cli/scenarios.ts';
import { formatCount, formatMs } from '../contract/format.ts';
import { textTable } from '../reports/text-table.ts';
import type { PartStarter } from '../runner/live-run.ts';
import { PACKAGE_ROOT } from '../runner/package-root.ts';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { runScenario } from '../runner/run-scenario.ts';
import { GATEWAY_PATHS } from '../stack-api/wire.ts';

const VIEWERS = 200;
const K6_SECONDS = 25;
const K6_SCRIPT = fileURLToPath(new URL('scenarios/k6/viewers.js', PACKAGE_ROOT));

// Both crowds are in place before the first event and stay past the last, so each is owed just the same.
const loaded = await resolveScenario(
  {
    name: 'agreement',
    duration: `${K6_SECONDS + 5}s`,
    target: { stack: 'match', gateways: 2 },
    publish: {
      at: '4s',
      until: '14s',
      rate: '2/s',
      cues: [
        { at: '6s', event: 'wicket' },
        { at: '10s', event: 'reversal' },
      ],
    },
    viewers: [{ name: 'steady', count: VIEWERS, over: '2s' }],
    httpLoad: { at: '4s', for: '10s', connections: 20, rate: '2000/s' },
  },
  { baseDir: process.cwd() },
);

/** Gives a function that adds up one series over all the gateways. */
async function scrape(gateways: readonly string[]): Promise<(series: string) => number> {
  const pages = await Promise.all(gateways.map(async (url) => (await fetch(url + GATEWAY_PATHS.metrics)).text()));
  const samples = pages.flatMap((page) => page.split('\n').map((line) => line.split(' ')));
  return (series) =>
    samples.reduce((sum, [name, value]) => sum + (name === `grandstand_gateway_${series}` ? Number(value) : 0), 0);
}

const supervisor = new Supervisor();
const outDir = supervisor.scratchDir();
const summaryFile = join(outDir, 'k6.json');
let lastScrape: ReturnType<typeof scrape> | undefined;
let k6ExitCode: number | null = null;

const startK6: PartStarter = async ({ plan }) => {
  const gateways = plan.target.snapshot?.url.map((url) => new URL(url).origin) ?? [];
  const [command = 'k6', ...before] = process.argv.slice(2);
  const settings = { GATEWAYS: gateways.join(), VIEWERS, RAMP_SECONDS: 4, DURATION_SECONDS: K6_SECONDS };
  const variables = Object.entries(settings).flatMap(([name, value]) => ['-e', `${name}=${value}`]);
  const k6 = supervisor.spawn(
    command,
    [...before, 'run', '--quiet', '--address=', '--summary-export', summaryFile, ...variables, K6_SCRIPT],
    { env: { ...process.env, K6_NO_USAGE_REPORT: 'true' }, stdio: ['ignore', 'ignore', 'inherit'] },
  );
  await once(k6, 'spawn');
  // Nobody asks for anything once k6 has gone, and the gateways are still up.
  k6.on('exit', (code) => {
    k6ExitCode = code;
    lastScrape = scrape(gateways);
  });
  while ((await scrape(gateways))('viewers') < VIEWERS) {
    if (lastScrape !== undefined) throw new Error('k6 ended before its viewers had joined.');
    await sleep(100);
  }
  return {};
};

try {
  const ours = await runScenario(loaded, { outDir, watchers: [startK6] });
  const { httpLoad, snapshots, deliveries, deliveryAge, joinTime } = ours;
  const gateway = await lastScrape;
  if (gateway === undefined || httpLoad === null) throw new Error('k6 or autocannon did not finish within the run.');
  const { metrics } = JSON.parse(readFileSync(summaryFile, 'utf8'));
  const ofK6 = (name: string, statistic = 'count'): number => metrics[name][statistic];

  const sameCrowd: [string, number | null, number][] = [
    ['Joins', ours.viewers.joined, ofK6('joins')],
    ['Deliveries', deliveries.delivered, ofK6('deliveries')],
    ['Corrections', ours.resyncs.correction, ofK6('corrections')],
    ['Gaps', ours.resyncs.gap, ofK6('gaps')],
    ['Duplicates', deliveries.duplicated, ofK6('duplicates')],
    ['Snapshot requests', snapshots.requests, ofK6('snapshot_requests')],
  ];
  const misses = [snapshots.originFetches ?? 0, ofK6('snapshot_hits', 'fails'), httpLoad.originFetches ?? 0] as const;
  const hits = [snapshots.requests - misses[0], ofK6('snapshot_hits', 'passes'), httpLoad.requests - misses[2]];
  const sums: [string, readonly number[], number][] = [
    ['Deliveries', [deliveries.delivered, ofK6('deliveries'), 0], gateway('deliveries_total')],
    ['Cache hits', hits, gateway('snapshot_requests_total{cache="hit"}')],
    ['Cache misses', misses, gateway('snapshot_requests_total{cache="miss"}')],
  ];
  const times: [string, number | null, number][] = [
    ['Delivery age p50', deliveryAge.p50, ofK6('delivery_age', 'med')],
    ['Delivery age p99', deliveryAge.p99, ofK6('delivery_age', 'p(99)')],
    ['Join time p99', joinTime.p99, ofK6('join_time', 'p(99)')],
  ];
  const total = (parts: readonly number[]): number => parts.reduce((sum, part) => sum + part);
  const agrees = sameCrowd.every(([, a, b]) => a === b) && sums.every(([, parts, counted]) => total(parts) === counted);
  const lines = [
    ...textTable([
      ['', 'Grandstand', 'k6'],
      ...sameCrowd.map(([name, ...counts]) => [name, ...counts.map(formatCount)]),
      ...times.map(([name, ...values]) => [name, ...values.map(formatMs)]),
    ]),
    '',
    ...textTable([
      ['', 'Grandstand', 'k6', 'autocannon', 'Sum', "Gateways' /metrics"],
      ...sums.map(([name, parts, counted]) => [name, ...[...parts, total(parts), counted].map(formatCount)]),
    ]),
    '',
    `Grandstand's verdict: ${ours.verdict}. k6's exit code: ${k6ExitCode}.`,
    agrees ? 'All counts agree.' : 'THE COUNTS DIFFER.',
  ];
  console.log(lines.join('\n'));
  process.exitCode = agrees ? 0 : 1;
} finally {
  await supervisor.close();
}
