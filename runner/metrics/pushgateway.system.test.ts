import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PortClaims } from '../../stack/processes/ports.ts';
import { startRun } from '../end-to-end/cli.fixture.ts';
import { seriesIn } from './prometheus-text.ts';
import { churning, expectCountsOf } from './scraping.fixture.ts';

test("a real Pushgateway holds a run's figures so far, and then its final ones", async () => {
  const ports = new PortClaims();
  const address = `127.0.0.1:${await ports.claim()}`;
  const args = [`--web.listen-address=${address}`, '--persistence.file='];
  const gateway = spawn('prometheus-pushgateway', args, { stdio: 'ignore' });
  onTestFinished(() => {
    gateway.kill('SIGKILL');
    ports.release();
  });
  await once(gateway, 'spawn');
  const page = async () => (await fetch(`http://${address}/metrics`)).text();
  const patience = { timeout: 60_000, interval: 50 };
  await vi.waitFor(page, patience);

  const run = startRun({ ...churning('3s'), name: 'a/b c' }, ['--pushgateway', `http://${address}`]);
  const finishedIn = (text) => seriesIn(text, 'grandstand_run_finished').map(({ value }) => value);
  await expect.poll(async () => finishedIn(await page()), patience).toEqual([0]);
  const { result, output } = await run.finished;
  expect(output).toContain(`The final figures were pushed to http://${address}`);
  const final = await page();
  expect(seriesIn(final, 'grandstand_run_finished')).toEqual([
    { labels: `{instance="a/b c",job="grandstand-run",run_id="${result.run.id}"}`, value: 1 },
  ]);
  await expectCountsOf(result, (selector) => seriesIn(final, selector)[0]?.value);
});
