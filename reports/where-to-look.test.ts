import { expect, test } from 'vitest';
import { findFigure } from '../contract/figure-path.ts';
import { FIGURES, PUBLISH_FIGURES, VIEWER_FIGURES } from '../contract/figures.ts';
import { reportHtml } from './html/report-html.ts';
import { resultWith, withTrouble } from './result.fixture.ts';
import { stories } from './stories.ts';
import { whereToLook } from './where-to-look.ts';

const leadOn = (result, path) => whereToLook(result).find((lead) => lead.path === path);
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
  expect(leadOn(result, 'deliveries.lost').clues).toEqual([
    'Worst moment: 6 s to 7 s, around "pause gateway-2". Lost deliveries: 40.',
    'Worst group: stand-2, with 40. No other had any.',
    'Worst gateway: gateway-2, with 40. No other had any.',
    'Who: 1 of 500 viewers, due to join at 1.2 s. The connection of 1 was cut at some time.',
  ]);
  expect(stories(result, 3)).toEqual([
    'Viewer 17 (group stand-2, topic-1): It joined at 1.23 s on gateway-1. It was cut off at 6.05 s (closed 1013: try later), and was live again at 8.3 s. It ended on gateway-2. It missed 5 events (sequence 7, 9 to 12), due from 6.1 s to 6.9 s.',
  ]);
});

test("one group's miss has its own moment, and not one that was bad for another group", () => {
  const path = 'groups.stand-1.deliveryAge.max';
  const result = troubledWith(`${path} < 1ms`);
  result.moments['groups.stand-1.deliveryAge'] = { from: 2000, until: 2100 };
  expect(leadOn(result, path).clues).toEqual([
    'Its slowest sample began at 2 s.',
    'The other group, stand-2, had 2.5 s (floor 2.49 s).',
  ]);
});

test('a budget that was not settled says why, and blames no part of a run that kept it', () => {
  const result = resultWith((result) => {
    withTrouble(result);
    result.joinTime.count = 5;
  });
  expect(leadOn(result, 'joinTime.p99')).toMatchObject({
    title: expect.stringContaining('(not settled)'),
    clues: [expect.stringContaining('needs 100 samples')],
  });
});

test('the worst hit rate is the lowest', () => {
  const result = troubledWith('snapshots.hitRate >= 99.9%');
  result.gateways['gateway-1']!.snapshots.hitRate = 0.5;
  expect(leadOn(result, 'snapshots.hitRate').clues).toContain(
    'Worst gateway: gateway-1, with 50%. Next is gateway-2, with 99.6%.',
  );
});

test('a hit rate names the groups that asked, and amplification says that it is of the whole run', () => {
  const result = troubledWith('snapshots.hitRate >= 99.99%');
  result.groups['stand-1']!.snapshots.requests = 0;
  result.groups['stand-2']!.snapshots.requests = 7;
  result.budgets.push({ rule: 'amplification.inputs < 1', value: 5, verdict: 'fail', byDefault: false });
  expect(leadOn(result, 'snapshots.hitRate').clues).toContain(
    'Who: the snapshot requests came from the viewers of stand-2 (7).',
  );
  expect(leadOn(result, 'amplification.inputs').clues.join()).toContain('over the whole run, from 0 ms to');
});

test('a cause counts with the words that came with it', () => {
  const result = resultWith((result) => {
    result.viewers.failed = 9;
    result.causes.connectFailures = { timeout: 5, 'HTTP 503': 4, 'HTTP 503: no seat 1': 1, 'HTTP 503: no seat 2': 2 };
  });
  expect(leadOn(result, 'viewers.failed').causes).toEqual([
    'Commonest cause of the failed connects (7 of 12): HTTP 503, with words such as: no seat 2',
  ]);
});

/** Each declared figure, in the whole run and in each kind of part that has it. */
function everyPath(): string[] {
  const parts = ['groups.stand-1.', 'gateways.gateway-1.', 'windows.peak.', 'undisturbed.'];
  return Object.entries(FIGURES).flatMap(([name, { kind }]) => {
    const path = name.replace('*', name.startsWith('faults.') ? '0' : 'some');
    const isOfViewers = name in VIEWER_FIGURES || /^(tags|requests|checks)\./.test(name);
    const prefixes = ['', ...(isOfViewers ? parts : name in PUBLISH_FIGURES ? parts.slice(2) : [])];
    return prefixes.map((prefix) => prefix + path + (kind === 'latency' || kind === 'percentiles' ? '.p99' : ''));
  });
}

test.each(['<', '==', '>='])('a missed %s budget on any figure has a lead, whose links arrive', (operator) => {
  const paths = everyPath();
  const result = resultWith(withTrouble);
  result.windows.peak = structuredClone(result.undisturbed);
  const isLower = operator.startsWith('>');
  result.budgets = paths.map((path) => {
    const limit = { ms: '50ms', share: '50%', bytes: '50B', count: '50' }[findFigure(path).unit];
    return { rule: `${path} ${operator} ${limit}`, value: isLower ? 0.1 : 99, verdict: 'fail', byDefault: false };
  });
  expect(new Set(whereToLook(result).map(({ path }) => path))).toEqual(new Set(paths));

  const html = reportHtml(result, { library: '', libraryStyle: '', script: '' });
  const ids = new Set(Array.from(html.matchAll(/ id="([^"]+)"/g), ([, id]) => id));
  const [, leads = ''] = /id="section-where-to-look"(.*?)<\/section>/s.exec(html) ?? [];
  const links = Array.from(leads.matchAll(/href="#([^"]+)"/g), ([, id]) => id);
  expect(links.filter((id) => !ids.has(id))).toEqual([]);
  expect(links.filter((id) => id.startsWith('budget-'))).toHaveLength(paths.length);
  expect(leads).not.toMatch(/undefined|NaN/);
});
