import { expect, test } from 'vitest';
import { resultWith, withHostileText, withInterrupt, withNoSamples, withTrouble } from './result.fixture.ts';
import { summaryMarkdown } from './summary-markdown.ts';

test('a pass says what was not checked, and the scale that it holds for', () => {
  const summary = summaryMarkdown(resultWith());
  expect(summary).toMatch(/^## ✅ Pass: steady\n/);
  expect(summary).toMatch(/Not checked:\n\n- snapshots\.hitRate/);
  expect(summary).toContain('500 viewers at its peak, 0.01% of the 4,000,000');
  expect(summary).toMatch(/`deliveryAge.p99 < 1s` \| 26.1 ms \(floor [\d.]+ ms\) \| 974 ms to spare/);
});

test('a failure gives the margin and where to look', () => {
  const summary = summaryMarkdown(resultWith(withTrouble));
  expect(summary).toContain('| ❌ Fail | `deliveryAge.max < 2s` | 2.5 s (floor 2.49 s) | 500 ms over |');
  expect(summary).toContain('- Worst gateway: gateway-2');
});

test.each([
  [(result) => Object.assign(result, { mode: 'modelled' }), /Pass \(modelled\)[\s\S]*\| Modelled \|/],
  [(result) => Object.assign(result.run, { flaw: 'edit-in-place' }), /flaw "edit-in-place" was switched on/],
  [
    (result) => Object.assign(result.scenario, { designTargets: ['deliveryAge.max < 2ms'] }),
    /target of 2 ms was missed on this hardware/,
  ],
  [
    (result) => {
      Object.assign(result, { amplification: { ...result.amplification, inputsPerSecond: 300 } });
      Object.assign(result.scenario, { designTargets: ['amplification.inputsPerSecond >= 35000'] });
    },
    /scale is 35,000 inputs a second, and this run had 300\./,
  ],
  [withInterrupt, /Inconclusive[\s\S]*Interrupted after/],
  [withNoSamples, /Lost deliveries \| \*\*n\/a\*\*/],
])('what limits the figures is said: %#', (change, said) => {
  expect(summaryMarkdown(resultWith(change))).toMatch(said);
});

test('hostile text makes no tag, link, heading, code span or mention', () => {
  expect(summaryMarkdown(resultWith(withHostileText))).not.toMatch(/<img|<\/script|\[a\]\(|^# h|`c`|@all|#1/m);
});
