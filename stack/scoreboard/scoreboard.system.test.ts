import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { seededRandom } from '../../contract/random.ts';
import { launchChromium } from '../../reports/chromium.fixture.ts';
import { fold } from '../../workloads/match/fold.ts';
import { GeneratedMatch } from '../../workloads/match/generated-match.ts';
import { startStack } from './stack.fixture.ts';

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

const PATIENCE = { timeout: 60_000 };

/** A stack with no traffic of its own, so that the test is the scorer. */
async function watch() {
  const stack = await startStack(['--rate', '0']);
  const page = await browser.newPage();
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  await page.goto(stack.pageUrl);
  const text = (id: string) => page.locator(`#${id}`).innerText();
  let posted = 0;
  const post = async (data: unknown) => {
    const body = JSON.stringify({ id: String(++posted), data });
    const response = await fetch(stack.eventsUrl, { method: 'POST', body });
    expect(response.ok, await response.text()).toBe(true);
  };
  const showsTheLog = async () => {
    const log = await stack.log();
    await expect.poll(() => text('status'), PATIENCE).toMatch(new RegExp(`^Live .* event ${log.length}$`));
    const innings = fold(log).innings.at(-1);
    expect(await text('score')).toBe(innings ? `${innings.runs}/${innings.wickets}` : '');
    expect(errors).toEqual([]);
  };
  await showsTheLog();
  return { stack, page, text, post, showsTheLog, match: new GeneratedMatch(seededRandom(1, 'scoreboard')) };
}

test('shows the right score after its gateway is killed, a reversal that it missed included', async () => {
  const { stack, text, post, showsTheLog, match } = await watch();
  for (let ball = 0; ball < 30; ball++) await post(match.bowl(ball % 12 === 5));
  await showsTheLog();
  const gateway = /gateway-\d/.exec(await text('status'))![0];

  // Frozen first, so that the page is sure to miss these.
  process.kill(stack.pidOf(gateway), 'SIGSTOP');
  await post(match.reverse());
  for (let ball = 0; ball < 10; ball++) await post(match.bowl(false));
  process.kill(stack.pidOf(gateway), 'SIGKILL');

  await showsTheLog();
  expect(await text('status')).not.toContain(gateway);
  expect(await text('reversals')).toContain('is not out');
  await post(match.bowl(true));
  await showsTheLog();
});

test('shows a reversed wicket as a reversal, and names as text', async () => {
  const { page, text, post, showsTheLog, match } = await watch();
  const name = '<img src=x onerror=alert(1)>';
  const renamed = (event: unknown) => JSON.parse(JSON.stringify(event).replaceAll('Marlow', name));
  // The banner goes after a few seconds, which must not depend on how busy the machine is.
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);

  await post(renamed(match.bowl(true)));
  await showsTheLog();
  expect([await text('score'), await text('headline')]).toEqual(['0/1', expect.stringContaining(`WICKET ${name}`)]);

  await post(renamed(match.reverse()));
  await showsTheLog();
  expect(await text('score')).toBe('0/0');
  expect(await text('headline')).toContain(`WICKET REVERSED ${name} was given out`);
  expect(await text('batting')).toContain(`${name} not out`);
  expect(await page.locator('img').count()).toBe(0);
});
