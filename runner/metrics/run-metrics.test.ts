import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { EXIT_CODES } from '../../contract/errors.ts';
import { runCli, scratchDir, startRun } from '../end-to-end/cli.fixture.ts';
import { ScrapeIntervals } from './scrape-intervals.ts';
import { churning, expectCountsOf } from './scraping.fixture.ts';

async function startServing(stateDir = scratchDir(), scenario: object = churning('4s'), flags: string[] = []) {
  const run = startRun(scenario, ['--metrics-port', '0', ...flags], { XDG_STATE_HOME: stateDir });
  const [, url] = await run.waitFor(/Metrics at (http:\/\/127\.0\.0\.1:\d+\/metrics)/);
  const scrape = async () => {
    const lines = (await (await fetch(url!)).text()).matchAll(/^(\w.*) (\S+)$/gm);
    const samples = [...lines].map(([, selector, value]) => [selector!, Number(value)] as const);
    expect(new Map(samples).size).toBe(samples.length);
    return new Map(samples);
  };
  return { ...run, scrape };
}

describe.concurrent('--metrics-port', () => {
  test('claims nothing about loss until the end, and then serves the figures of the result', async () => {
    const run = await startServing();
    const early = await run.scrape();
    const budget = (rule: string, state: string) => `grandstand_run_budget_state{rule="${rule}",state="${state}"}`;
    expect(early.get(budget('deliveries.lost == 0', 'pending'))).toBe(1);
    expect([...early.keys()].filter((key) => /outcome="lost"|wrong_state|run_verdict/.test(key))).toEqual([]);

    await run.waitFor(/Waiting up to/);
    expect(existsSync(join(run.outDir, 'result.json'))).toBe(true);
    const final = await run.scrape();
    await expectCountsOf((await run.finished).result, (selector) => final.get(selector));
    expect(final.get(budget('deliveries.lost == 0', 'pass'))).toBe(1);
    expect(final.get(budget('viewers.joined < 1 when snapshots.requests > 1M', 'not_checked'))).toBe(1);
  });

  test("serves the result's requests, checks and amplification", async () => {
    const writes = ['command', 'heartbeat', 'offline'].map((name) => ({ name, every: '250ms', timeout: '60s' }));
    const link = { flap: { at: '1s', every: '2s', for: '500ms' } };
    const scenario = {
      duration: '5s',
      target: { stack: 'playback', gateways: 1, delayedHeartbeats: '50%' },
      topics: { count: 20, latestOnly: true },
      viewers: [{ name: 'all', count: 60, link, reconnect: { base: '50ms' }, writes }],
      generator: { workers: 2, maxLag: '30s' },
    };
    const run = await startServing(scratchDir(), scenario, ['--flaw', 'last-write-wins']);
    await run.scrape();
    await run.waitFor(/Waiting up to/);
    const final = await run.scrape();
    const { requests, checks, amplification } = (await run.finished).result;
    const expected: Record<string, number | null> = {
      'system_messages_total{stage="input"}': amplification!.inputs,
      'system_messages_total{stage="between_servers"}': amplification!.betweenServers,
      'system_messages_total{stage="to_viewers"}': amplification!.toViewers,
    };
    for (const [name, { count, failed, latency, ownWrites }] of Object.entries(requests))
      Object.assign(expected, {
        [`requests_total{request="${name}",outcome="succeeded"}`]: count - failed!,
        [`requests_total{request="${name}",outcome="failed"}`]: failed ?? 0,
        [`request_duration_seconds_count{request="${name}"}`]: latency.count,
        [`own_write_seconds_count{request="${name}"}`]: ownWrites.checked,
        [`own_writes_missed_total{request="${name}"}`]: ownWrites.missed,
      });
    for (const [name, { count, failed, share, mean }] of Object.entries(checks))
      Object.assign(expected, {
        [`check_samples_total{check="${name}"}`]: count,
        [`check_failures_total{check="${name}"}`]: failed,
        [`check_value{check="${name}"}`]: share ?? mean,
      });
    const found = Object.keys(expected).map((key) => [key, final.get(`grandstand_run_${key}`) ?? null]);
    expect(Object.fromEntries(found)).toEqual(expected);
    const telling = [checks.resumesAskedFor!.failed, checks.offlinePlays!.mean, requests.command!.ownWrites.checked];
    for (const figure of [...telling, amplification!.betweenServers]) expect(figure).toBeGreaterThan(0);
    // Each accepted input is one event, so this ties the target's count to the workers'.
    const refused = Math.round(checks.heartbeatsRefused!.share! * checks.heartbeatsRefused!.count);
    const succeeded = Object.values(requests).reduce((sum, { count, failed }) => sum + count - failed!, 0);
    expect(amplification!.inputs).toBe(succeeded - refused);
  });

  test("keeps the verdict's exit code when Ctrl-C ends the wait", async () => {
    const run = await startServing();
    await run.scrape();
    await run.waitFor(/Waiting up to/);
    run.child.kill('SIGINT');
    const { code, result } = await run.finished;
    expect([code, result.run.interrupted]).toEqual([EXIT_CODES[result.verdict], false]);
  });

  test("waits for nobody if nobody scraped, and withdraws its own targets and a dead command's", async () => {
    const stateDir = scratchDir();
    const targetsDir = join(stateDir, 'grandstand', 'targets');
    mkdirSync(targetsDir, { recursive: true });
    const kept = [`grandstand-${process.pid}.json`, 'mine.json'];
    for (const name of [...kept, 'grandstand-99999999.json']) writeFileSync(join(targetsDir, name), '[]');
    const { output, outDir } = await (await startServing(stateDir)).finished;
    expect(output).not.toContain('Waiting');
    expect(readdirSync(targetsDir)).toEqual(kept);
    expect(readdirSync(outDir)).toContain('targets.json');
  });

  test('refuses a busy port before anything starts', async () => {
    const taken = createServer().listen(0, '127.0.0.1');
    await once(taken, 'listening');
    const port = String((taken.address() as AddressInfo).port);
    const { code, output, outDir } = await runCli(churning('4s'), ['--metrics-port', port]);
    taken.close();
    expect([code, readdirSync(outDir)]).toEqual([4, []]);
    expect(output).toContain(`The metrics cannot be served on port ${port}`);
  });
});

test.each([
  [[], 0],
  [[500], 15_000],
  [[0, 2000, 2100], 6000],
  [[0, 60_000], 15_000],
])('after scrapes at %j, the final figures are served for %d ms at most', (times, waitMs) => {
  const intervals = new ScrapeIntervals();
  for (const atMs of times) intervals.scraped(atMs);
  expect(intervals.waitMs).toBe(waitMs);
});
