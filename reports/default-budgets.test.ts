import { describe, expect, test } from 'vitest';
import { judged, LINKED, WITH_FAULT } from './judged.fixture.ts';

const lostIn = (scope: string, lost: number) => ({ [`${scope}deliveries.lost`]: lost });
const LOST_IN_FAULT = {
  ...WITH_FAULT,
  ...lostIn('', 40),
  ...lostIn('groups.a.', 40),
  ...lostIn('windows.during.', 40),
};

describe('by default', () => {
  test.each(['deliveries.misrouted', 'deliveries.corrupted', 'switches.failed'])('one of %s fails', (figure) => {
    expect(judged({ 'switches.total': 9, [figure]: 0 }).verdictOf(`${figure} == 0`)).toBe('pass');
    expect(judged({ 'switches.total': 9, [figure]: 1 }).verdict).toBe('fail');
  });

  test('a run with no switches has no budget on them', () => {
    expect(judged({})).toMatchObject({ verdict: 'pass', notChecked: [] });
    expect(judged({}).verdictOf('switches.failed == 0')).toBeUndefined();
  });

  test('corruption names the commonest keys and the setting that allows it', () => {
    const corruptedKeys = { a: 1, text: 900, b: 2, c: 3, d: 4, e: 5 };
    expect(judged({ 'deliveries.corrupted': 900, corruptedKeys }).reasons).toEqual([
      expect.stringMatching(/: "text" \(900\), .*"b" \(2\) and more\..*target\.fields\.rewritten/),
    ]);
  });

  test('what could not be measured is listed, with the way to measure it', () => {
    expect(judged({ 'deliveries.misrouted': null, 'deliveries.corrupted': null })).toMatchObject({
      verdict: 'pass',
      notChecked: [/^deliveries\.misrouted == 0: .*body.*fields\.topic/, /^deliveries\.corrupted == 0: .*JSON/].map(
        (text) => expect.stringMatching(text),
      ),
    });
  });
});

describe('a budget on undisturbed', () => {
  const CALM = 'undisturbed.deliveries.lost == 0';

  test('allows loss in a fault, and says how much that came to', () => {
    expect(judged(LOST_IN_FAULT, [CALM])).toMatchObject({
      verdict: 'pass',
      notChecked: [`deliveries.lost == 0: waived by "${CALM}" during faults; it came to 40`],
    });
  });

  test('names the groups with a link, and leaves out of the count what it judges itself', () => {
    const run = { ...LOST_IN_FAULT, ...LINKED, ...lostIn('undisturbed.', 3) };
    expect(judged(run, ['undisturbed.deliveries.lost <= 3']).notChecked).toEqual([
      expect.stringMatching(/during faults and in groups with a link \(b\); it came to 37$/),
    ]);
  });

  test('waives nothing with no faults and no links', () => {
    const { verdictOf, notChecked } = judged({}, [CALM]);
    expect([verdictOf('deliveries.lost == 0'), notChecked]).toEqual(['pass', []]);
    const run = { ...lostIn('', 3), ...lostIn('undisturbed.', 3) };
    expect(judged(run, ['undisturbed.deliveries.lost <= 3']).verdict).toBe('fail');
  });
});

describe('a budget on the window during faults', () => {
  const DURING = 'windows.during.deliveries.lost <= 40';

  test('takes the place of the default there', () => {
    const { verdict, notChecked, verdictOf } = judged(LOST_IN_FAULT, [DURING]);
    expect([verdict, notChecked]).toEqual(['pass', [expect.stringMatching(/^windows\.during.* it came to 40$/)]]);
    expect(['before', 'after'].map((name) => verdictOf(`windows.${name}.deliveries.lost == 0`))).toEqual([
      'pass',
      'pass',
    ]);
  });

  test.each([
    ['before', 1],
    ['during', 41],
    ['after', 1],
  ])('fails with a loss in %s of %i', (window, lost) => {
    expect(judged({ ...LOST_IN_FAULT, ...lostIn(`windows.${window}.`, lost) }, [DURING]).verdict).toBe('fail');
  });

  test('leaves the default in place for another figure, and a window of the scenario leaves it for all', () => {
    expect(judged({ ...LOST_IN_FAULT, 'deliveries.duplicated': 1 }, [DURING]).verdict).toBe('fail');
    expect(judged(LOST_IN_FAULT, ['windows.own.deliveries.lost <= 40']).verdictOf('deliveries.lost == 0')).toBe('fail');
  });
});

const REQUESTS = { 'requests.x': { count: 100, failed: 2, successRate: 0.98, ownWrites: { checked: 0 } } };

test.each([
  ['deliveries.lost >= 0', 'deliveries.lost == 0', 40],
  ['deliveries.lost <= 50', 'deliveries.lost == 0', 40],
  ['deliveries.lost == 40', 'deliveries.lost == 0', 40],
  ['groups.a.deliveries.lost <= 50', 'groups.a.deliveries.lost == 0', 40],
  ['disconnects < 2', 'undisturbed.disconnects == 0', 0],
  ['groups.b.disconnects <= 1', 'undisturbed.groups.b.disconnects == 0', 0],
  ['requests.x.successRate >= 90%', 'undisturbed.requests.x.failed == 0', 2],
])('"%s" is shown to waive "%s"', (own, byDefault, count) => {
  const { notChecked, verdictOf } = judged(
    { ...LOST_IN_FAULT, ...REQUESTS, 'undisturbed.requests.x': REQUESTS['requests.x'] },
    [own],
  );
  expect(notChecked).toEqual([`${byDefault}: waived by "${own}"; it came to ${count}`]);
  expect(verdictOf(byDefault)).toBeNull();
});

test.each([
  [['deliveries.lost == 0']],
  [['deliveries.lost < 1']],
  [['deliveries.lost >= 0', 'deliveries.lost <= 0']],
  [['groups.a.deliveries.lost == 0']],
  [['windows.during.deliveries.lost == 0']],
  [['disconnects == 0']],
])('%j is as strict as the default, and waives nothing', (own) => {
  expect(judged(WITH_FAULT, own)).toMatchObject({ verdict: 'pass', notChecked: [] });
});
