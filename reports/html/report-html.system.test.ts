import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, expect, test } from 'vitest';
import { scratchDir } from '../../runner/end-to-end/cli.fixture.ts';
import { readChartCode } from '../../runner/outputs/outputs.ts';
import { launchChromium, overflowing } from '../chromium.fixture.ts';
import { junitXml } from '../junit-xml.ts';
import { resultWith, withHostileText, withNoSamples, withTrouble, withWholeDay } from '../result.fixture.ts';
import { withEverything, withWidestTables } from './busy-run.fixture.ts';
import { reportHtml } from './report-html.ts';

const browser = await launchChromium();
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
afterAll(() => browser.close());

async function open(change, options = {}) {
  const file = join(scratchDir(), 'report.html');
  writeFileSync(file, reportHtml(resultWith(change), await readChartCode()));
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ offline: true, ...options });
  const complaints: string[] = [];
  page.on('request', (request) => request.url() !== url && complaints.push(request.url()));
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.goto(url);
  return { page, complaints };
}

test.each([
  ['a pass', undefined],
  ['56 gateways and 64 groups', (result) => withTrouble(result, 56, 64)],
  ['no samples', withNoSamples],
  ['a whole day', withWholeDay],
  ['hostile text', withHostileText],
  ['the widest tables', withWidestTables],
])('%s fits a phone and draws every chart, with no request and no error', async (_, change) => {
  const { page, complaints } = await open(change, { viewport: { width: 360, height: 800 } });
  expect(await page.locator('.plot canvas').count()).toBe(await page.locator('.plot').count());
  expect(await overflowing(page)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await page.evaluate(() => ['ran' in window, document.images.length])).toEqual([false, 0]);
  expect(complaints).toEqual([]);
});

test('the charts share one cursor and one zoom', async () => {
  const { page } = await open(withTrouble, { viewport: { width: 1100, height: 4000 } });
  const { x, y, width } = (await page.locator('.u-over').first().boundingBox())!;
  const ages = page.locator('#chart-delivery-age .readout');
  const pointAt = (share) => page.mouse.move(x + width * share, y + 30, { steps: 3 });
  const seconds = resultWith().timeline.points.length;
  await pointAt(6.5 / seconds);
  await expect.poll(() => ages.textContent(), { timeout: 30_000 }).toContain('6 s to 7 s\nWorst: 2.5 s');

  await pointAt(5 / seconds);
  await page.mouse.down();
  await pointAt(8 / seconds);
  await page.mouse.up();
  await pointAt(0.1);
  await expect.poll(() => ages.textContent(), { timeout: 30_000 }).toContain('5 s to 6 s');
  await page.mouse.dblclick(x + 5, y + 30);
  await pointAt(0.5 / seconds);
  await expect.poll(() => ages.textContent(), { timeout: 30_000 }).toContain('0 s to 1 s');
});

test('the widest tables fit a tablet, a desktop and paper', async () => {
  const { page } = await open(withWidestTables);
  for (const [width, media] of [
    [701, 'screen'],
    [1080, 'screen'],
    [700, 'print'],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ media });
    expect(await overflowing(page)).toEqual([]);
  }
});

test("the keyboard reaches a chart's values, and a fault keeps its name on a zoom into its middle", async () => {
  const { page, complaints } = await open(withEverything);
  const chart = page.locator('#chart-delivery-age .plot');
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return chart.locator('.readout').innerText();
  };
  await page.locator('#chart-viewers .plot').focus();
  expect(await press('Tab', ...Array(6).fill('ArrowRight'))).toMatch(/^6 s to 7 s\nWorst: 2.5 s.*pause gateway-2/s);
  expect(await chart.locator('.readout').isVisible()).toBe(true);
  expect(await chart.getAttribute('aria-valuetext')).toContain('Worst: 2.5 s');
  expect(await page.textContent('#chart-request-success-rate .readout')).toContain('login: 90%');

  await press('ArrowRight', '+', '+', 'ArrowRight', 'ArrowRight');
  await chart.evaluate((place) => {
    const context = place.querySelector('canvas').getContext('2d');
    context.fillText = (text) => place.setAttribute('data-painted', `${place.dataset.painted} ${text}`);
  });
  // The view is three steps wide, so it now begins at 7 s, a second into the fault.
  expect(await press('ArrowLeft', '+')).toMatch(/^8 s to 9 s.*recovery/s);
  expect(await chart.getAttribute('data-painted')).toMatch(/^(?!.* 6 s).* 8 s.*pause gateway-2/);
  expect(await press('Home')).toMatch(/^0 s to 1 s/);
  expect(complaints).toEqual([]);
});

test('a finger reaches them on a phone, where each figure of a table has its label', async () => {
  const { page } = await open(withEverything, { viewport: { width: 360, height: 800 }, hasTouch: true });
  const area = page.locator('#chart-delivery-age .u-over');
  const { width } = (await area.boundingBox())!;
  await area.tap({ position: { x: (width * 6.5) / resultWith().timeline.points.length, y: 40 } });
  await expect.poll(() => area.locator('.readout').innerText(), { timeout: 30_000 }).toContain('Worst: 2.5 s');
  expect(await area.locator('.readout').isVisible()).toBe(true);
  const label = await page.$eval('#section-groups td', (cell) => getComputedStyle(cell, '::before').content);
  expect(label).toBe('"Peak viewers"');
});

test('paper has the whole scenario, whether or not it was opened', async () => {
  const { page } = await open(withEverything);
  await page.emulateMedia({ media: 'print' });
  const listing = await page.$eval('details pre', (pre) => ({
    isShown: pre.checkVisibility(),
    hidden: Math.max(pre.scrollHeight - pre.clientHeight, pre.scrollWidth - pre.clientWidth),
    scenario: JSON.parse(pre.textContent),
  }));
  expect(listing).toEqual({ isShown: true, hidden: 0, scenario: resultWith(withEverything).scenario });
});

test('it reads with scripts off', async () => {
  const { page } = await open(withTrouble, { javaScriptEnabled: false });
  expect(await page.innerText('main')).toMatch(/missed 2 of 17 budgets.*sequence 7, 9 to 12.*need JavaScript/s);
});

test('it is dark on a dark screen, and light on paper', async () => {
  const { page } = await open(undefined, { colorScheme: 'dark' });
  const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
  expect(await scheme()).toBe('dark');
  await page.emulateMedia({ media: 'print' });
  expect(await scheme()).toBe('light');
});

test("an XML parser reads junit.xml's hostile text as text", async () => {
  const page = await browser.newPage();
  const name = await page.evaluate(
    (xml) => {
      const parsed = new DOMParser().parseFromString(xml, 'text/xml');
      return (
        parsed.querySelector('parsererror')?.textContent ?? parsed.querySelector('testsuite')?.getAttribute('name')
      );
    },
    junitXml(resultWith(withHostileText)),
  );
  expect(name).toMatch(/^=1\+1<\/script><img src=x onerror="window.ran=1">]]>&amp;/);
});
