import { expect, test } from 'vitest';
import { HOSTILE, withNoSamples } from '../result.fixture.ts';
import { compareRuns } from './compare.ts';
import { comparisonHtml } from './comparison-html.ts';
import { comparisonJunit } from './comparison-junit.ts';
import { comparisonMarkdown } from './comparison-markdown.ts';
import { timeOverlays } from './overlay-panels.ts';
import { side, withHostileRun } from './sides.fixture.ts';

const aged = (p99) => (result, index) => {
  result.deliveryAge.p99 = result.deliveryAge.floor.p99 = p99;
  result.timeline.points[3].deliveryAge.p99 = p99 + index ** 2;
};
const baseline = side('old', aged(100), 3);

function filesOf(sides) {
  const comparison = compareRuns(sides);
  return {
    junit: comparisonJunit(comparison, sides),
    markdown: comparisonMarkdown(comparison, sides),
    html: comparisonHtml(comparison, sides, { library: '', libraryStyle: '', script: '' }),
  };
}

test('each file names the figure that regressed, and the overlay has the median and worst of each side', () => {
  const sides = { baseline, candidate: side('new', aged(200), 3) };
  const { junit, markdown, html } = filesOf(sides);
  expect(junit).toMatch(
    /failures="1" errors="0".*name="deliveryAge.p99".*<failure message="Delivery age p99 went from 100 ms to 200 ms/s,
  );
  expect(markdown).toContain('| ❌ Fail | Delivery age p99 | 100 ms | 200 ms | +100% |');
  expect(html).toMatch(/The candidate is worse in 1 of \d+ figures: delivery age p99.*Candidate 3<small>new-3/s);
  const { series } = timeOverlays(sides).find(({ title }) => title === 'Delivery age p99').chart;
  expect(series.map(({ values }) => values[3])).toEqual([101, 104, 201, 204]);
});

test.each([
  ['too few runs', side('new', aged(100), 1)],
  [
    'a figure that one side lacks',
    side('new', (result) => [aged(100)(result, 0), Object.assign(result.snapshots, { hitRate: null })], 3),
  ],
])('%s is an error in JUnit, and never green', (_, candidate) => {
  expect(filesOf({ baseline, candidate }).junit).toMatch(
    /failures="0".*name="the runs could be compared" time="0"><error/s,
  );
});

test('like runs are green', () => {
  expect(filesOf({ baseline, candidate: side('new', aged(100), 3) }).junit).toContain('failures="0" errors="0"');
});

test.each([withHostileRun, withNoSamples])('text stays text and nothing is made up, %o', (change) => {
  const files = filesOf({ baseline: side(HOSTILE, change, 1), candidate: side('new', change, 1) });
  for (const text of Object.values(files)) expect(text).not.toMatch(/<img|NaN|undefined|Infinity/);
  expect(files.markdown).not.toMatch(/(?<!\\)\[a|@all/);
});
