import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, expect, test } from 'vitest';
import { scratchDir } from '../../runner/end-to-end/cli.fixture.ts';
import { readChartCode } from '../../runner/outputs/outputs.ts';
import { launchChromium } from '../chromium.fixture.ts';
import { junitXml } from '../junit-xml.ts';
import { resultWith, withHostileText, withNoSamples, withTrouble, withWholeDay } from '../result.fixture.ts';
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
])('%s fits a phone and draws every chart, with no request and no error', async (_, change) => {
  const { page, complaints } = await open(change, { viewport: { width: 360, height: 800 } });
  expect(await page.locator('.plot canvas').count()).toBe(await page.locator('.plot').count());
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await page.evaluate(() => ['ran' in window, document.images.length])).toEqual([false, 0]);
  expect(complaints).toEqual([]);
});

test('the charts share one cursor and one zoom', async () => {
  const { page } = await open(withTrouble, { viewport: { width: 1100, height: 4000 } });
  const { x, y, width } = (await page.locator('.u-over').first().boundingBox())!;
  const ages = page.locator('figure', { hasText: 'from when an event was due' }).locator('.u-legend');
  const pointAt = (share) => page.mouse.move(x + width * share, y + 30, { steps: 3 });
  const seconds = resultWith().timeline.points.length;
  await pointAt(6.5 / seconds);
  await expect.poll(() => ages.textContent(), { timeout: 30_000 }).toContain('6 s to 7 sWorst2.5 s');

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

test('it reads with scripts off', async () => {
  const { page } = await open(withTrouble, { javaScriptEnabled: false });
  expect(await page.innerText('main')).toMatch(/missed 2 of 17 budgets.*missed sequence 7, 9 to 12.*need JavaScript/s);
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
