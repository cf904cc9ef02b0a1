import { expect, test } from 'vitest';
import { parseRule } from '../../contract/budget-rule.ts';
import { resultWith, withHostileText, withNoSamples, withTrouble } from '../result.fixture.ts';
import { anchorsOf } from './anchors.ts';
import { withEverything } from './busy-run.fixture.ts';
import { reportHtml } from './report-html.ts';

const BUDGETS = [
  'groups.stand-2.deliveryAge.p99 < 1ms',
  'groups.absent.deliveryAge.p99 < 1ms',
  'gateways.gateway-2.deliveries.lost == 0',
  'faults.0.recoveryTime < 1ms',
  'faults.7.recoveryTime < 1ms',
  'requests.absent.latency.p99 < 1s',
  'viewers.peak > 1000000',
  'viewers.peak > 1',
  'system.crashes == 0',
];

const withBudgets = (change) =>
  resultWith((result) => {
    change(result);
    result.scenario.budgets.push(...BUDGETS);
  });

test.each([withEverything, withNoSamples, withHostileText])('every anchor and link has one element, %o', (change) => {
  const result = withBudgets(change);
  const html = reportHtml(result, { library: '', libraryStyle: '', script: '' });
  const all = (pattern) => [...html.matchAll(pattern)].map(([, found]) => found);
  const ids = all(/ id="(.*?)"/g);
  expect(ids).toEqual([...new Set(ids)]);
  const anchors = result.budgets.flatMap(({ rule }) => Object.values(anchorsOf(result, parseRule(rule).path)));
  expect([...anchors, ...all(/href="#(.*?)"/g)].filter((id) => id !== undefined && !ids.includes(id))).toEqual([]);
});

test.each([
  ['deliveryAge.max', 'chart-delivery-age', 'row-deliveryAge'],
  ['deliveries.lost', 'chart-lost-deliveries', 'row-deliveries.lost'],
  ['groups.stand-2.deliveryAge.p99', 'chart-delivery-age', 'row-groups.stand_2d_2'],
  ['faults.0.recoveryTime', 'chart-what-was-going-on', 'row-faults.0'],
  ['system.crashes', undefined, 'budget-system.crashes'],
])('%s leads to its chart and row', (path, chart, row) => {
  expect(anchorsOf(withBudgets(withTrouble), path)).toMatchObject({ chart, row });
});
