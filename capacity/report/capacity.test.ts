import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fleetsFor } from '../planning/fleets.ts';
import { capacityHtml as withScript } from './capacity-html.ts';
import { capacitySummary } from './capacity-summary.ts';
import { parseCapacity } from './read-capacity.ts';

const capacityHtml = (capacity) => withScript(capacity, '');
const text = readFileSync(new URL('../fixtures/capacity-v1.json', import.meta.url), 'utf8');
const saved = parseCapacity(text);
const changed = (change: object) => JSON.stringify({ ...saved, ...change });

test('a file in format 1 is still read, and its page tells measured from modelled', () => {
  const html = capacityHtml(saved);
  expect(html).toContain('at least 3,000 viewers');
  expect(html).toContain('4,000,000 viewers is 1,330 times the 3,000 that were measured');
  expect(html).toContain('over loopback, without TLS');
  expect(html).toMatch(/Delivery age p99.*<\/i> measured.*<\/i> modelled/);
  expect(html).not.toMatch(/NaN|undefined|Infinity/);
});

test('a file in format 1 with a crowded trial and the time of a fan-out opens whole', () => {
  const crowded = readFileSync(new URL('../fixtures/capacity-v1-crowded.json', import.meta.url), 'utf8');
  expect(parseCapacity(crowded)).toEqual(JSON.parse(crowded));
  expect(capacityHtml(parseCapacity(crowded))).not.toMatch(/NaN|undefined|Infinity/);
});

test('a plan whose model is far from its own trials says so', () => {
  const withFit = (measuredMs: number) =>
    capacitySummary({ ...saved, plan: { ...saved.plan!, fit: { measuredMs, modelledMs: 40 } } });
  expect(withFit(400)).toContain('do not rely on this plan');
  expect(withFit(45)).not.toContain('do not rely on this plan');
});

test('text from the file cannot become markup', () => {
  const scenario = { ...saved.scenario, name: '<img src=x>' };
  expect(capacityHtml({ ...saved, scenario })).not.toContain('<img');
});

test.each([
  ['cut short', text.slice(0, 900), /cut short/],
  ['newer', changed({ formatVersion: 2 }), /format 2.*newer Grandstand/],
  ['of a run', '{ "formatVersion": 1, "mode": "measured" }', /result of one run/],
  ['short of a part', changed({ calibration: undefined }), /damaged: calibration/],
  ['above its trials', changed({ maxViewers: 9000 }), /trials do not bear out/],
  [
    'outside its own spread',
    changed({ calibration: { ...saved.calibration, joinDelayMs: { value: 1, low: 2, high: 3, trials: 1 } } }),
    /joinDelayMs: the value is not between/,
  ],
])('a file that is %s is refused', (_, bad, message) => {
  expect(() => parseCapacity(bad)).toThrow(message);
});

const wishes = { ...saved.plan!.wishes, audience: 1e6, zones: 3, hoursPerMonth: 100 };
const use = { viewers: 30_000, cores: 1, memoryBytes: 5e8 };

test('each fleet has enough gateways left after its loss, and costs what its prices say', () => {
  const prices = { coreHour: 0.05, gigabyteHour: 0.01, gigabyteSent: 0.02 };
  const fleets = fleetsFor({ ...wishes, prices }, use, 1e8);
  expect(fleets.map(({ gateways, spare }) => [gateways, gateways - spare])).toEqual([
    [34, 34],
    [35, 34],
    [51, 34],
  ]);
  expect(fleets[0]?.monthlyCost).toBeCloseTo(34 * 5 + 17 * 1 + 36_000 * 0.02);
});

test('with no price there is no cost', () => {
  const prices = { coreHour: null, gigabyteHour: null, gigabyteSent: null };
  expect(fleetsFor({ ...wishes, prices }, use, 1e8)[0]?.monthlyCost).toBeNull();
});
