import { expect, it } from 'vitest';
import { bodyShapeOf } from './body-shape.ts';
import { compareValues, describeBody } from './written-body.ts';

function changedIn(delivered: object, rewritten: string[] = []): string[] {
  const shape = bodyShapeOf('{"seq":{{sequence}},"bids":[1,2]}', { fields: { sequence: 'seq', rewritten } });
  return compareValues(describeBody('{"seq":1,"bids":[1,2]}', [shape], 0).values ?? {}, delivered).changed;
}

it('takes a list that came back shorter or longer for a changed value', () => {
  expect([[1, 2], [1], [1, 2, 2]].map((bids) => changedIn({ bids }))).toEqual([[], ['bids.length'], ['bids.length']]);
});

it('lets the server change a list that is rewritten', () => {
  expect(changedIn({ bids: [] }, ['bids'])).toEqual([]);
});
