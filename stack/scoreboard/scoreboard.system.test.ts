import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { seededRandom } from '../../contract/random.ts';
import { launchChromium } from '../../reports/chromium.fixture.ts';
import { fold } from '../../workloads/match/fold.ts';
import { GeneratedMatch } from '../../workloads/match/generated-match.ts';
import { PortClaims } from '../processes/ports.ts';
import { startStack } from './stack.fixture.ts';

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

const PATIENCE = { timeout: 60_000 };

/** A stack with no traffic of its own, so that the test is the scorer. */
async function watch(...flags: string[]) {
  const stack = await startStack(['--rate', '0', ...flags]);
  const page = await browser.newPage({ viewport: { width: 360, height: 740 } });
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
  const gateway = async () => /gateway-\d/.exec(await text('status'))![0];
  const seen = await page.evaluateHandle(() => {
    const texts: string[] = [];
    const status = document.getElementById('status')!;
    new MutationObserver(() => texts.push(status.textContent)).observe(status, { childList: true });
    return texts;
  });
  const statuses = () => seen.jsonValue();
  return {
    stack,
    page,
    text,
    post,
    gateway,
    statuses,
    showsTheLog,
    match: new GeneratedMatch(seededRandom(1, 'scoreboard')),
  };
}

test('leaves a frozen gateway, then a killed one, and lists a reversal that it missed without announcing it', async () => {
  const { stack, page, text, post, gateway, statuses, showsTheLog, match } = await watch('--gateways', '3');
  for (let ball = 0; ball < 30; ball++) await post(match.bowl(ball % 12 === 5));
  await showsTheLog();
  const frozen = await gateway();

  process.kill(stack.pidOf(frozen), 'SIGSTOP');
  await post(match.reverse());
  for (let ball = 0; ball < 10; ball++) await post(match.bowl(false));
  await showsTheLog();
  expect(await statuses()).toContain(`Not live. ${frozen} does not answer, reconnecting`);
  expect(await text('reversals')).toContain('is not out');
  expect(await text('headline')).not.toContain('REVERSED');

  const killed = await gateway();
  process.kill(stack.pidOf(killed), 'SIGKILL');
  process.kill(stack.pidOf(frozen), 'SIGKILL');
  await post(match.bowl(true));
  await showsTheLog();
  expect([frozen, killed]).not.toContain(await gateway());
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
});

test('is not live while NATS is paused or the engine is dead, and joins a system that was started again', async () => {
  const ports = new PortClaims();
  onTestFinished(() => ports.release());
  const port = ['--port', String(await ports.claim())];
  const { stack, text, post, statuses, showsTheLog, match } = await watch(...port);
  for (let ball = 0; ball < 5; ball++) await post(match.bowl(false));
  await showsTheLog();
  const says = (status: RegExp) => expect.poll(() => text('status'), PATIENCE).toMatch(status);

  process.kill(stack.pidOf('nats-1'), 'SIGSTOP');
  await expect.poll(statuses, PATIENCE).toContainEqual(expect.stringMatching(/^Not live.* cannot reach the engine/));
  process.kill(stack.pidOf('nats-1'), 'SIGCONT');
  await says(/^Live .* event 5$/);

  process.kill(stack.pidOf('engine'), 'SIGKILL');
  await says(/^Not live\./);
  const since = (await statuses()).length;
  stack.child.kill('SIGINT');
  await stack.finished;
  await says(/The system is not running/);
  expect((await statuses()).slice(since).filter((status) => status.startsWith('Live'))).toEqual([]);

  await startStack(['--rate', '0', ...port]);
  await says(/^Live .* event 0$/);
  expect(await text('team')).toBe('Play has not begun');
});

test('says who won', async () => {
  const { text, post, showsTheLog, match } = await watch();
  for (let wicket = 0; wicket < 10; wicket++) await post(match.bowl(true));
  while ((await text('result')) === '') {
    await post(match.bowl(false));
    await showsTheLog();
  }
  expect(await text('result')).toBe('Southhaven won by 10 wickets');
  expect(await text('facts')).not.toContain('Need');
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
