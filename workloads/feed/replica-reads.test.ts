import { expect, test } from 'vitest';
import { hedged, predictedSlowPages } from './replica-reads.ts';

test.each([0, 1, 2, 3, 4, 5, 6, 7])(
  'a hedged read is slow only if two of its three replicas are (%i)',
  async (bits) => {
    const slow = [1, 2, 4].map((bit) => (bits & bit) > 0);
    const toAsk = [...slow];
    const read = await hedged(async () => {
      const wasSlow = toAsk.pop() === true;
      if (wasSlow) await new Promise(setImmediate);
      return { value: 'post', wasSlow };
    });
    expect(read).toEqual({ value: 'post', wasSlow: slow.filter(Boolean).length >= 2 });
  },
);

test('of pages with 30 misses, 26% are predicted to be slow, and 0.9% with hedging', () => {
  expect(predictedSlowPages(30)).toEqual({ unhedged: expect.closeTo(0.26, 3), hedged: expect.closeTo(0.009, 3) });
});
