import { expect, onTestFinished, test } from 'vitest';
import { readChartCode } from '../../runner/outputs/outputs.ts';
import { launchChromium, overflowing } from '../chromium.fixture.ts';
import { HOSTILE } from '../result.fixture.ts';
import { compareRuns } from './compare.ts';
import { comparisonHtml } from './comparison-html.ts';
import { side, withHostileRun } from './sides.fixture.ts';

test("comparison.html fits a phone, and the keyboard reaches both sides' values", async () => {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const sides = { baseline: side(HOSTILE, withHostileRun, 3), candidate: side('new', withHostileRun, 3) };
  const page = await browser.newPage({ offline: true, viewport: { width: 360, height: 800 } });
  const complaints: unknown[] = [];
  for (const event of ['request', 'console', 'pageerror']) page.on(event, (what) => complaints.push(what));
  await page.setContent(comparisonHtml(compareRuns(sides), sides, await readChartCode()));
  await page.locator('#chart-viewers .plot[tabindex]').press('End');
  expect(await page.innerText('#chart-viewers .readout')).toMatch(/Baseline: \d+.*Candidate: \d+/s);
  expect(await overflowing(page)).toEqual([]);
  await page.setViewportSize({ width: 1080, height: 800 });
  expect(await overflowing(page)).toEqual([]);
  expect(complaints).toEqual([]);
});
