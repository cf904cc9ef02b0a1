/** Takes the picture of a report for the README: npx jiti bench/screenshot.ts <report.html> <out.png> */

import { pathToFileURL } from 'node:url';
import { launchChromium } from '../reports/chromium.fixture.ts';

const WIDTH = 1120;
/** The picture ends below the heat map. */
const LAST_CHART = '#chart-every-delivery';

const [report, picture] = process.argv.slice(2);
if (report === undefined || picture === undefined) {
  console.error('Usage: npx jiti bench/screenshot.ts <report.html> <out.png>');
  process.exit(2);
}

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 900 }, deviceScaleFactor: 1.5 });
  await page.goto(pathToFileURL(report).href);
  await page.locator('canvas').first().waitFor();
  const last = await page.locator(LAST_CHART).boundingBox();
  const clip = { x: 0, y: 0, width: WIDTH, height: last === null ? 900 : last.y + last.height };
  await page.screenshot({ path: picture, fullPage: true, clip });
} finally {
  await browser.close();
}
