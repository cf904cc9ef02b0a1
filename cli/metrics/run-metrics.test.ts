import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { EXIT_CODES } from '../../contract/errors.ts';
import { runCli, scratchDir, startRun } from '../cli.fixture.ts';
import { ScrapeRhythm } from './scrape-rhythm.ts';
import { churning, expectCountsOf } from './scraping.fixture.ts';

async function startServing(stateDir = scratchDir()) {
  const run = startRun(churning('4s'), ['--metrics-port', '0'], { XDG_STATE_HOME: stateDir });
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
])('after scrapes at %j, the final figures are served for %d ms at most', (times, patienceMs) => {
  const rhythm = new ScrapeRhythm();
  for (const atMs of times) rhythm.scraped(atMs);
  expect(rhythm.patienceMs).toBe(patienceMs);
});
