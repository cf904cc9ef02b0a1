import { expect, onTestFinished, test, vi } from 'vitest';
import { RunClock } from './run-clock.ts';

test('a time that passes just as the timer is set gives no negative delay, which Node warns of', async () => {
  const clock = new RunClock(new AbortController().signal);
  vi.spyOn(clock, 'now').mockReturnValueOnce(9.9).mockReturnValue(10.1);
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  await clock.until(10);
  expect(timers.mock.calls.map(([, delayMs]) => delayMs)).toEqual([1]);
});
