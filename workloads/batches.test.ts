import { expect, test } from 'vitest';
import { Batches } from './batches.ts';

test('items are written in order, in full batches, and a batch that fails takes no other with it', async () => {
  const written = [];
  const batches = new Batches(3, async (items) => {
    written.push(items);
    if (items.includes(4)) throw new Error('refused');
    return (index) => items[index] * 10;
  });
  const results = await Promise.all([1, 2, 3, 4, 5, 6, 7].map((item) => batches.add(item).catch(() => 'failed')));
  expect(written).toEqual([[1, 2, 3], [4, 5, 6], [7]]);
  expect(results).toEqual([10, 20, 30, 'failed', 'failed', 'failed', 70]);
});

test('nothing is written during a task between batches', async () => {
  const steps = [];
  const batches = new Batches(3, async (items) => {
    steps.push(items);
    return () => undefined;
  });
  let later = [];
  await batches.between(async () => {
    later = [batches.add(1), batches.add(2)];
    await new Promise((resolve) => setTimeout(resolve, 10));
    steps.push('task');
  });
  await Promise.all(later);
  expect(steps).toEqual(['task', [1, 2]]);
});
