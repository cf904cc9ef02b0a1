import { expect, test } from 'vitest';
import { admitRun } from './admit.ts';
import { signTicket } from './ticket.ts';

/** The Monday on which week 1 begins. */
const WEEK_END = Date.parse('2025-01-13T00:00:00Z');

function admit(issuedAtMs, endedAtMs, nowMs) {
  const ticket = signTicket({ runId: 'r', player: 'ann', issuedAtMs }, 'key');
  return admitRun({ runId: 'r', ticket, score: 10, durationMs: 60_000, endedAtMs, sentAt: 0 }, 'key', nowMs);
}

test("a run counts for its week until five minutes after the week's end", () => {
  const lastRunAt = (nowMs) => admit(WEEK_END - 70_000, WEEK_END - 1, nowMs).week;
  expect([WEEK_END, WEEK_END + 300_000, WEEK_END + 300_001].map(lastRunAt)).toEqual([0, 0, null]);
  expect(admit(WEEK_END - 70_000, WEEK_END, WEEK_END).week).toBe(1);
});

test('a clock that is set back wins no tie and reopens no week', () => {
  expect(admit(WEEK_END, WEEK_END - 5000, WEEK_END + 60_000)).toMatchObject({ week: 1, second: 7 * 86_400 + 60 });
});

test('a run from before the calendar is refused', () => {
  expect(() => admit(0, 60_000, WEEK_END)).toThrow('The boards cover');
});
