import { expect, it } from 'vitest';
import { ruleRecorder } from './checks.ts';

it('records every sample of a rule, and explains only its first three breaches', () => {
  const samples: unknown[] = [];
  const kept: string[] = [];
  const rule = ruleRecorder(
    (_name, holds) => samples.push(holds),
    () => ({ count: (counter) => kept.push(counter) }),
  );
  for (let key = 0; key < 100; key++) rule('exact', key % 2 === 0, () => `key ${key}`);
  rule('other', false, () => 'key 0');
  expect(samples).toHaveLength(101);
  expect(kept).toEqual(
    ['exact: key 1', 'exact: key 3', 'exact: key 5', 'other: key 0'].map((words) => `cause:breaches:${words}`),
  );
});
