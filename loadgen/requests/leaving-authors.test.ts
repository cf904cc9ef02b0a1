import { expect, it } from 'vitest';
import { ViewerAuthors } from './viewer-authors.ts';

it.for([
  ['onSocket', [true, false]],
  ['accepted', [false, false]],
])('keeps an author for a second only if the target has yet to answer its write (%s)', async ([fate, stays]) => {
  let nowMs = 100;
  const authors = new ViewerAuthors({
    plan: { bodies: [{ anchor: undefined, holder: [], ignored: [], keys: [] }] },
    viewerPlan: { number: [0] },
    clock: { now: () => nowMs },
    ledger: { clockMarginMs: 0 },
    tell() {},
  });
  await authors.write(0, { topic: 0, dueAtMs: 100, shape: 0, body: String, send: () => fate });
  const soon = authors.mustStay(0);
  nowMs = 1100;
  expect([soon, authors.mustStay(0)]).toEqual(stays);
});
