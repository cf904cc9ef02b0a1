import { expect, test } from 'vitest';
import { percentileCurves } from '../percentile-curves.ts';
import { resultWith, withHostileText, withNoSamples, withTrouble, withWholeDay } from '../result.fixture.ts';
import { withEverything } from './busy-run.fixture.ts';
import { reportHtml } from './report-html.ts';

const render = (result) => reportHtml(result, { library: '', libraryStyle: '', script: '' });
const dataOf = (html) => JSON.parse(/id="chart-data">(.*?)<\/script>/s.exec(html)![1]!);

test('the verdict, every budget and where to look are in the text, for a reader with no script', () => {
  const result = resultWith(withTrouble);
  const html = render(result);
  expect(html).toContain('It missed 2 of 17 budgets: lost deliveries came to 40; worst delivery age');
  expect(html).toContain('Worst gateway: gateway-2');
  expect(/class="foremost".*?<dt>([^<]*)/s.exec(html)?.[1]).toBe('Lost deliveries');
  expect(html.match(/<code>/g)).toHaveLength(result.budgets.filter(({ verdict }) => verdict !== null).length);
});

test('a run with no samples shows no chart and no made-up figure', () => {
  const html = render(resultWith(withNoSamples));
  expect(dataOf(html).charts).toEqual([]);
  expect(html).not.toMatch(/NaN|undefined|Infinity|>null/);
});

test('hostile text adds no element, and no link that leaves the folder', () => {
  const html = render(resultWith(withHostileText));
  expect(html).not.toContain('<img');
  expect(html.match(/<\/script/g)).toHaveLength(2);
  expect(html.match(/href="[^#]./g)).toEqual(['href="./']);
});

test('many gateways are one line on a chart, and a row each in the tables', () => {
  const html = render(resultWith((result) => withTrouble(result, 56, 64)));
  const labels = dataOf(html).charts.flatMap(({ series = [] }) => series.map(({ label }) => label));
  expect(labels.filter((label) => label.startsWith('gateway'))).toEqual(Array(2).fill('gateway (highest of 56)'));
  expect(html).toMatch(/>stand-64<.*>gateway-56</s);
});

test("a day's timeline is thinned, and keeps its one slow second and every delivery", () => {
  const result = resultWith(withWholeDay);
  const html = render(result);
  expect(Buffer.byteLength(html)).toBeLessThan(1e6);
  const { charts, time } = dataOf(html);
  const worst = charts.flatMap(({ series = [] }) => series).find(({ label }) => label === 'Worst');
  expect(worst.values[Math.floor(50_001 / time.stepSeconds)]).toBe(987.6);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  expect(sum(charts.find(({ kind }) => kind === 'heat').counts.flat())).toBe(
    sum(result.timeline.points.map(({ deliveries }) => deliveries)),
  );
});

test("the percentile curve agrees with the result's own figures", () => {
  const result = resultWith();
  const { nines, curves } = percentileCurves(result);
  const { valuesMs } = curves.find(({ label }) => label === 'Delivery age')!;
  expect(valuesMs[nines.indexOf(1)]).toBeCloseTo(result.deliveryAge.p90!);
  expect(valuesMs[nines.indexOf(2)]).toBeCloseTo(result.deliveryAge.p99!);
  expect(valuesMs.findLast((value) => value !== null)).toBeCloseTo(result.deliveryAge.max!);
});

const wordsOf = (html) =>
  html
    .replace(/<[^>]*>/g, ' ')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replace(/\s+/g, ' ');

test('it opens with its contents, what was tested, the faults and the targets', () => {
  const html = render(resultWith(withEverything));
  const opening = html.slice(html.indexOf('<main'), html.indexOf('<section'));
  for (const [, id] of html.matchAll(/<section id="(.*?)"/g)) expect(opening).toContain(`href="#${id}"`);
  for (const words of [
    'The bundled match system 2 gateways',
    '500 viewers on 1 topic',
    'pause gateway-2 at 6 s all right 300 ms after it ended',
    '✗ budget: worst < 2 s, was 2.5 s',
    '✗ budget: > 5 (group stand-2), was 0',
    '✓ budget: ≥ 50%',
    'Lost deliveries: 40, and the budget is 0.',
  ])
    expect(wordsOf(opening)).toContain(words);
});

test('a design target is on its tile', () => {
  const result = resultWith((run) => Object.assign(run.scenario, { designTargets: ['snapshots.hitRate >= 100%'] }));
  expect(wordsOf(render(result))).toContain('✗ design target: ≥ 100%');
});

test('groups are compared with their floors, and on any figure that one of them missed', () => {
  const groups = wordsOf(/<section id="section-groups".*?<\/section>/s.exec(render(resultWith(withEverything)))[0]);
  expect(groups).toMatch(/ranges overlap.*Resyncs per viewer-minute.*stops reading at 2 s for 3 s.*2.5 s floor 2.49 s/);
});

test('it defines the terms and figures that it uses, and no others', () => {
  const defined = (change) => wordsOf(render(resultWith(change)).split('<section id="section-terms"')[1]);
  for (const term of [
    'Flap A',
    'Stall A',
    'Floor A',
    'Viewer-minute One',
    'Delivery age From',
    'Superseded deliveries Owed',
  ])
    expect(defined(withEverything)).toContain(term);
  expect(defined()).not.toMatch(/Flap A|Agent A/);
});
