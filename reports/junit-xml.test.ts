import { expect, test } from 'vitest';
import { junitXml } from './junit-xml.ts';
import { resultWith, withHostileText, withInterrupt, withTrouble } from './result.fixture.ts';

const count = (xml, element) => xml.split(new RegExp(`<${element}[ >]`)).length - 1;

test('each budget is a case, and one that was not checked is a skip', () => {
  const result = resultWith();
  const xml = junitXml(result);
  expect(count(xml, 'testcase')).toBe(result.budgets.length);
  expect(xml).toContain(`tests="${result.budgets.length}" failures="0" errors="0"`);
  expect(xml).toContain('skipped="1"');
});

test("each element has only attributes that Jenkins's xUnit plugin takes, and times have three decimals at most", () => {
  const xml = junitXml(resultWith(({ run }) => Object.assign(run, { elapsed: 40_123.456_789 })));
  const attributesOf = (element) => new RegExp(`<${element} (.*?)>`).exec(xml)[1].match(/\w+(?==")/g);
  expect(attributesOf('testsuites')).toEqual(['name', 'tests', 'failures', 'errors', 'time']);
  expect(attributesOf('testsuite')).toEqual(['name', 'tests', 'failures', 'errors', 'time', 'skipped', 'timestamp']);
  expect(attributesOf('testcase')).toEqual(['classname', 'name', 'time']);
  expect(xml).toContain('time="40.123"');
});

test('a missed budget is a failure with its reason', () => {
  expect(junitXml(resultWith(withTrouble))).toContain(
    'name="deliveries.lost == 0" time="0"><failure message="deliveries.lost was 40,',
  );
});

test('an inconclusive budget is an error, never a skip', () => {
  const xml = junitXml(resultWith(({ scenario }) => Object.assign(scenario, { budgets: ['joinTime.p999 < 1s'] })));
  expect(xml).toContain('<error message="joinTime.p999 needs 1,000 samples');
  expect(xml).toMatch(/errors="1" .*skipped="0"/);
});

test.each([
  ['interrupted', withInterrupt],
  ['short of its load', ({ generator }) => generator.problems.push('A worker died.')],
])('a run that was %s is an error although every budget passed', (_, change) => {
  const xml = junitXml(resultWith(change));
  expect([count(xml, 'error'), count(xml, 'failure')]).toEqual([1, 0]);
  expect(xml).toContain('errors="1"');
});

test('hostile text adds no element and no character that XML forbids', () => {
  const xml = junitXml(resultWith(withHostileText));
  expect(xml).not.toMatch(/<img|<\/script|]]>/);
  expect(xml.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}]/u);
});
