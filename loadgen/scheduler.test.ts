import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { atTimes, runTimetable, type SchedulerOptions } from './scheduler.ts';

beforeEach(() => void vi.useFakeTimers({ now: 0, toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'Date'] }));
afterEach(() => void vi.useRealTimers());

const clock = { now: () => Date.now() };

async function lagsOf(timesMs: number[], options?: SchedulerOptions): Promise<number[]> {
  const lagsMs: number[] = [];
  const timetable = atTimes(timesMs, (_slot, _dueAtMs, lagMs) => lagsMs.push(lagMs));
  await Promise.all([runTimetable(timetable, clock, options), vi.runAllTimersAsync()]);
  return lagsMs;
}

test('a turn is never early, and says how late it is', async () => {
  expect(await lagsOf([-5, 10, 10.5, 30])).toEqual([5, 0, 0.5, 0]);
});

test('turns closer together than the grain share a wake-up', async () => {
  expect(await lagsOf([1, 2, 3, 4], { grainMs: 2 })).toEqual([1, 0, 1, 0]);
});

test('a backlog gives way to the event loop', async () => {
  const fire = vi.fn();
  const done = runTimetable(atTimes([0, 0, 0], fire), clock, { turnsAtOnce: 2 });
  expect(fire).toHaveBeenCalledTimes(0);
  await Promise.resolve();
  expect(fire).toHaveBeenCalledTimes(2);
  await Promise.all([done, vi.runAllTimersAsync()]);
  expect(fire).toHaveBeenCalledTimes(3);
});

test('a signal ends the wait, and leaves no timer', async () => {
  const stop = new AbortController();
  const fire = vi.fn();
  const done = runTimetable(atTimes([10, 20], fire), clock, { signal: stop.signal });
  await vi.advanceTimersByTimeAsync(15);
  stop.abort();
  await done;
  expect([fire.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

test('a turn that throws rejects the timetable', async () => {
  const timetable = atTimes([10], () => {
    throw new Error('no body');
  });
  await Promise.all([expect(runTimetable(timetable, clock)).rejects.toThrow('no body'), vi.runAllTimersAsync()]);
});
