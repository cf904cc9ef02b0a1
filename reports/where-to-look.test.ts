import { expect, test } from 'vitest';
import { resultWith, withTrouble } from './result.fixture.ts';
import { whereToLook } from './where-to-look.ts';

const cluesFor = (result, title) => whereToLook(result).find((lead) => lead.title === title)?.clues;
const troubledWith = (...budgets) =>
  resultWith((result) => {
    withTrouble(result);
    result.scenario.budgets = budgets;
  });

test('a pass points nowhere', () => {
  expect(whereToLook(resultWith())).toEqual([]);
});

test('a loss is traced to its moment, group, gateway and viewers', () => {
  const result = resultWith(withTrouble);
  expect(cluesFor(result, 'Lost deliveries: 40')).toEqual([
    'Worst moment: 6 s to 7 s, around "pause gateway-2". Lost deliveries: 40.',
    'Worst group: stand-2, with 40. No other had any.',
    'Worst gateway: gateway-2, with 40. No other had any.',
  ]);
  expect(cluesFor(result, 'Example viewers')).toEqual([
    'Viewer 17 (group stand-2, gateway-2, topic-1) missed sequence 7, 9 to 12.',
  ]);
});

test("one group's miss is not blamed on a moment or gateway that was bad for another group", () => {
  const leads = whereToLook(troubledWith('groups.stand-1.deliveryAge.max < 1ms'));
  expect(leads.map(({ title }) => title)).toEqual(['Lost deliveries: 40', 'Example viewers']);
});

test('the worst hit rate is the lowest', () => {
  const result = troubledWith('snapshots.hitRate >= 99.9%');
  result.gateways['gateway-1']!.snapshots.hitRate = 0.5;
  expect(cluesFor(result, 'Snapshot hit rate: 99.6%')).toContain(
    'Worst gateway: gateway-1, with 50%. Next is gateway-2, with 99.6%.',
  );
});

test('failed joins come with their commonest cause', () => {
  const result = resultWith((result) => {
    result.viewers.failed = 9;
    result.causes.connectFailures = { timeout: 2, 'HTTP 503': 7 };
  });
  expect(cluesFor(result, 'Failed joins: 9')).toEqual(['Commonest cause in the whole run: HTTP 503 (7).']);
});
