import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium } from '../../reports/chromium.fixture.ts';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';
import { shortSearch } from '../fixtures/short-search.fixture.ts';
import { parseCapacity } from './read-capacity.ts';

const cwd = scratchDir();
let browser: Browser;

async function planInto(out: string, args: string[]) {
  const { code, output } = await startCli(['capacity', ...args, '--out', out], { cwd }).finished;
  expect(code, output).toBe(0);
  return parseCapacity(readFileSync(join(cwd, out, 'capacity.json'), 'utf8')).plan!;
}

beforeAll(async () => {
  const search = shortSearch(['joinTime.p99 < 50ms', 'deliveryAge.p99 < 250ms']);
  search.scenario.description = '</script><img src=x onerror="document.title=1">';
  writeFileSync(join(cwd, 'search.json'), JSON.stringify(search));
  [browser] = await Promise.all([
    launchChromium(),
    planInto('.', ['--calibration', 'search.json', '--price-core', '0.04']),
  ]);
});
afterAll(() => browser?.close());

/** Opens a page, and fails the test if it throws, is refused anything or asks for anything else. */
async function withPage(folder: string, width: number, use: (page: Page) => Promise<void>) {
  const page = await browser.newPage({ viewport: { width, height: 800 } });
  const url = pathToFileURL(join(cwd, folder, 'capacity.html')).href;
  const troubles: string[] = [];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (message) => troubles.push(message.text()));
  page.on('request', (request) => request.url() !== url && troubles.push(request.url()));
  await page.goto(url);
  await use(page);
  await page.close();
  expect(troubles).toEqual([]);
}

/** All that the plan says, less what only the command can play. */
async function figuresOn(page: Page) {
  const texts = (selector: string) => page.locator(selector).allTextContents();
  return {
    answer: await texts('.word, .headline, .headline + p, .headline + p + p, #plan .tiles'),
    fleets: await texts('#section-the-fleet tbody :is(th, td):not([data-label="In the model"])'),
    audiences: await texts('#section-other-audiences tr'),
    trust: await texts('#section-how-far-to-trust-it li'),
  };
}

test.each([
  ['million', { audience: '1M' }],
  [
    'other',
    {
      audience: '237,500',
      headroom: '12.5%',
      zones: '5',
      hours: '61',
      priceCore: '',
      priceMemory: '.005',
      priceTraffic: '0.02',
      currency: '€',
    },
  ],
])("the page's plan is the command's: %s", async (folder, values) => {
  await withPage('.', 1200, async (page) => {
    const before = await figuresOn(page);
    for (const [id, text] of Object.entries(values)) await page.fill(`#${id}`, text);
    const shown = await figuresOn(page);
    expect(shown.fleets).not.toEqual(before.fleets);
    expect(await page.textContent('#section-the-fleet')).not.toMatch(/misses/);

    const command = (await page.textContent('.command code')) ?? '';
    const { wishes, fleets } = await planInto(folder, command.replaceAll("'", '').split(' ').slice(2));
    expect(wishes.audience).toBe(folder === 'million' ? 1e6 : 237_500);
    expect(await page.textContent('.word')).toMatch(new RegExp(`^${fleets[0]?.gateways} gateways`));
    await withPage(folder, 1200, async (saved) => expect(shown).toEqual(await figuresOn(saved)));
  });
});

test('a field that cannot be read gets a message, and no number is left beside it', async () => {
  await withPage('.', 1200, async (page) => {
    const before = await page.textContent('#plan');
    for (const [id, text, message] of [
      ['audience', '', 'Viewers: needs a value'],
      ['audience', '1m', 'for millions write 1M'],
      ['audience', '1e9', 'must be from 1 to 100,000,000'],
      ['audience', '<b>lots</b>', '"<b>lots</b>" is not a number'],
      ['headroom', '30', 'more than 100%'],
      ['headroom', '100%', 'must be less than 100%'],
      ['zones', '1', 'must be from 2 to 100'],
      ['zones', '2.5', 'whole number'],
      ['hours', '-3', 'is negative'],
      ['priceCore', '0,04', 'plain number'],
      ['currency', '<i>', 'such as USD'],
    ] as const) {
      const field = page.locator(`#${id}`);
      const good = await field.inputValue();
      await field.fill(text);
      expect(await page.textContent(`#${await field.getAttribute('aria-describedby')}`)).toContain(message);
      expect(await page.textContent('#plan')).not.toMatch(/\d/);
      await field.fill(good);
    }
    expect(await page.locator('[aria-invalid], #problems *').count()).toBe(0);
    expect(await page.textContent('#plan')).toBe(before);
  });
});

test('the fields and the values of each chart are reached by keyboard, and nothing overflows a phone', async () => {
  await withPage('.', 360, async (page) => {
    const { keyboard } = page;
    const reached: string[] = [];
    for (const text of ['100M', '99%', '100', '744', '999999', '999999', '999999', 'Ethereum']) {
      await keyboard.press('Tab');
      await keyboard.insertText(text);
      reached.push(await page.evaluate(() => document.activeElement?.id ?? ''));
    }
    expect(reached.join()).toBe('audience,headroom,zones,hours,priceCore,priceMemory,priceTraffic,currency');
    expect(await page.getByRole('status').textContent()).toMatch(/^100,000,000 viewers need .* one of 100 zones/);

    await keyboard.press('Tab');
    const charts = await page.locator('.load-chart').all();
    expect(await charts[0]?.textContent()).toMatch(/^Join time p99sets the limit/);
    for (const chart of charts) {
      await keyboard.press('Tab');
      await keyboard.press('Enter');
      expect(await chart.locator('td').first().isVisible()).toBe(true);
    }

    const outside = await page.evaluate(() =>
      [...document.querySelectorAll('main *:not(thead, thead *)')]
        .filter((element) => {
          const { left, right } = element.getBoundingClientRect();
          const isCut = element.matches('td, th, .card') && element.scrollWidth > element.clientWidth + 1;
          return left < 0 || right > innerWidth || isCut;
        })
        .map((element) => element.outerHTML.slice(0, 80)),
    );
    expect(outside).toEqual([]);
  });
});
