import { expect, test } from 'vitest';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { conclude } from './findings.ts';

/** The probe starts at 1000. An arrival is its sequence, its timestamp and its time; event n is sent at 2000 + n. */
function verdict(arrivals: number[][], { sent = [] as number[], latestOnly = false, sequenced = true } = {}) {
  const plan = {
    publisher: sent.length > 0 ? {} : undefined,
    sequenced,
    topics: { latestOnly },
    target: { fields: { sentAt: 'ts' } },
  };
  const evidence = {
    startedAtMs: 1000,
    arrivals: arrivals.map(([sequence, sentAt, atMs = 3000]) => ({
      sequence: sequence!,
      sentAt: sentAt!,
      atMs,
      stampErrorMs: 0,
    })),
    sent: sent.map((sequence) => ({ sequence, sentAt: 2000 + sequence })),
    passedOver: 0,
  };
  const { outcome, text } = conclude(evidence, plan as Plan);
  return `${outcome}: ${text}`;
}

const live = (...sequences: number[]) => sequences.map((sequence) => [sequence, 2000 + sequence]);

test('a watched stream must count up by one', () => {
  expect(verdict(live(7, 8, 9))).toMatch(/^read/);
  expect(verdict(live(7, 7))).toMatch(/^misread.*duplicate/);
  expect(verdict(live(8, 7))).toMatch(/^misread.*out of order/);
  expect(verdict(live(7, 9))).toMatch(/^misread.*loss/);
  expect(verdict(live(7, 9), { latestOnly: true })).toMatch(/^read/);
});

test('timestamps from before the join or from the future prove nothing', () => {
  expect(verdict([[1, 500]])).toMatch(/^misread.*before the viewer connected/);
  expect(verdict([[1, 60_000]])).toMatch(/^misread.*in the future/);
});

test("an earlier run's event is not taken for the one just published", () => {
  expect(verdict([[1, 500, 1100]], { sent: [1] })).toMatch(/^misread: None/);
  expect(verdict([[1, 500, 1100], ...live(1)], { sent: [1] })).toMatch(/^read/);
});

test('every published event must come back, or the last where only that counts', () => {
  expect(verdict(live(1, 3), { sent: [1, 2, 3] })).toMatch(/^misread: 1 of the 3/);
  expect(verdict(live(3), { sent: [1, 2, 3], latestOnly: true })).toMatch(/^read/);
  expect(verdict(live(1), { sent: [1, 2, 3], latestOnly: true })).toMatch(/^misread/);
});

test('a timestamp path that reads nothing is wrong even though a run could do without it', () => {
  expect(verdict([[1, NaN]], { sent: [1] })).toMatch(/^misread.*no readable timestamp at "ts"/);
});

test('with no sequence, it says that loss is not checked only where the run publishes nothing', () => {
  expect(verdict([[NaN, 2001]], { sequenced: false })).toMatch(/^read.*does not check for loss/);
  expect(verdict([[NaN, 2001]], { sent: [1], sequenced: false })).toMatch(/^read.*ready to run\.$/);
});
