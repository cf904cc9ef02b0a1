import { expect, test } from 'vitest';
import type { Impressions } from './api.ts';
import { auditImpressions } from './audit.ts';
import { digestOf } from './simulated-readers.ts';

const page = (reader: number, score = 10): Impressions => ({ reader, model: 1, shown: [[5, score, 1]] });

test.each([
  ['the same pages', [page(1), page(2)], [], 0],
  ['a page missing', [page(1)], [], 1],
  ['another score', [page(1), page(2, 11)], [], 2],
  ['a page logged twice', [page(1), page(2), page(2)], [], 1],
  ['a page that nobody got', [page(1), page(2), page(3)], [], 1],
  ['the page of a failed open', [page(1), page(2), page(3)], [3], 0],
  ['two pages for one failed open', [page(1), page(2), page(3), page(3)], [3, 4], 1],
])('an impression log with %s is judged rightly', async (_name, logged, doubtful, breaches) => {
  const pages = [1, 2].map((reader) => [1, digestOf(page(reader))] as const);
  let failed = 0;
  await auditImpressions(
    {
      async replay(_after, handle) {
        await handle([{ position: 1, value: logged }]);
        return 1;
      },
    },
    [{ pages, doubtful }],
    (_check, held) => {
      if (!held) failed++;
    },
  );
  expect(failed).toBe(breaches);
});
