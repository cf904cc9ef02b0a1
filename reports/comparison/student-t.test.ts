import { expect, test } from 'vitest';
import { criticalT } from './student-t.ts';

test.each([
  [0.05, 1, 6.314],
  [0.025, 2, 4.303],
  [0.01, 3, 4.541],
  [0.2, 7, 0.896],
  [0.01, 8, 2.896],
  [0.025, 120, 1.98],
])('a tail of %f with %i degrees of freedom is at %f', (tail, degrees, expected) => {
  expect(criticalT(tail, degrees)).toBeCloseTo(expected, 3);
});
