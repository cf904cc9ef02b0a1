import { expect, test } from 'vitest';
import { headline } from './headline.ts';
import { resultWith } from './result.fixture.ts';
import { signals } from './signals.ts';
import { summaryMarkdown } from './summary-markdown.ts';
import { terminalSummary } from './terminal-summary.ts';

const withLoss = (arrivedMs: number) =>
  resultWith((result) => {
    const ages = (p99: number) => ({ ...result.deliveryAge, p99, floor: { ...result.deliveryAge.floor, p99 } });
    result.scenario.budgets = ['deliveryAge.p99 < 1s'];
    Object.assign(result.deliveries, { lost: 300, expected: 5000 });
    Object.assign(result, { deliveryAge: ages(15_530), arrivedAge: { ...ages(arrivedMs), count: 4700 } });
  });

test('a loss leads, and does not read as slowness', () => {
  const result = withLoss(3);
  expect(headline(result)).toMatch(
    /^The system lost 300 of 5,000 deliveries, and those that arrived took 3 ms at p99\./,
  );
  expect(headline(result)).not.toContain('15.53');
  expect(result.reasons).toEqual([
    expect.stringContaining('deliveries.lost was 300'),
    expect.stringMatching(/^deliveryAge.p99 was 15.53 s.*For those that arrived it was 3 ms/),
  ]);
  expect(terminalSummary(result)).toMatch(/Lost deliveries +300 of 5,000.*\n.*with the lost.*\n +Age of what arrived/);
});

test('a system that lost events and was slow too is said to be slow', () => {
  expect(headline(withLoss(4000))).toContain('delivery age p99 came to 15.53 s');
});

test('a figure that was too low is said to be so', () => {
  const result = resultWith((result) => {
    result.scenario.budgets = ['slowDrops >= 50'];
  });
  expect(headline(result)).toContain('slow viewers dropped came to 0, and had to reach 50');
});

test('with one topic, misrouting is neither passed nor held against the run', () => {
  const withOneTopic = (...budgets: string[]) =>
    resultWith((result) => Object.assign(result, { hasOneTopic: true, scenario: { ...result.scenario, budgets } }));
  expect(withOneTopic().budgets.map(({ rule }) => rule)).not.toContain('deliveries.misrouted == 0');
  expect(signals(withOneTopic()).map(({ path }) => path)).not.toContain('deliveries.misrouted');
  expect(withOneTopic('deliveries.misrouted == 0')).toMatchObject({
    verdict: 'pass',
    notChecked: [expect.stringMatching(/^deliveries.misrouted == 0: the run had one topic/)],
  });
});

test.each([
  ['2027-01-03T16:29:31.000Z on 127.0.0.1:8080', '2027-01-03T16:29:31.000Z on 127.0.0.1:8080'],
  ['1:100: :+1: http://x', '1\\:100: \\:+1: http\\://x'],
])('a colon in Markdown is escaped only where it could begin an emoji or a link: %s', (description, text) => {
  expect(summaryMarkdown(resultWith((result) => Object.assign(result.scenario, { description })))).toContain(text);
});
