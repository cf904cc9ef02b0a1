import { expect, onTestFinished, test, vi } from 'vitest';
import { withDisposers } from './disposers.ts';

test.each([
  ['value', () => 'the result'],
  ['error', () => Promise.reject('the cause')],
])("a step that fails stops no other, and leaves the work's %s as it is", async (kind, end) => {
  const said = vi.spyOn(console, 'error').mockImplementation(() => undefined);
  onTestFinished(() => said.mockRestore());
  const closed: string[] = [];
  const outcome = withDisposers(
    async (defer) => {
      defer(() => closed.push('first'));
      defer(() => Promise.reject(new Error('hunter2 is stuck')));
      defer(async () => closed.push('last'));
      return end();
    },
    (text) => text.replace('hunter2', '[hidden]'),
  );
  if (kind === 'value') await expect(outcome).resolves.toBe('the result');
  else await expect(outcome).rejects.toBe('the cause');
  expect(closed).toEqual(['last', 'first']);
  expect(said.mock.calls).toEqual([[expect.stringContaining('[hidden] is stuck')]]);
});
