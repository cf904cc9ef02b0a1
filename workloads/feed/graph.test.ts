import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Graph, isFamous } from './graph.ts';

test('each reader has 400 followers, who all follow it, and is not one of them', () => {
  fc.assert(
    fc.property(fc.nat(), fc.integer({ min: 401, max: 10_000 }), fc.nat(), (seed, readers, draw) => {
      const graph = new Graph(seed, readers);
      const author = 1 + (draw % readers);
      const followers = graph.followersOf(author);
      expect(new Set(followers).size).toBe(400);
      return followers.every((follower) => follower !== author && graph.followedBy(follower).includes(author));
    }),
    { seed: 7, numRuns: 20 },
  );
});

test('an author is famous above 20,000 followers', () => {
  expect([20_000, 20_001].map(isFamous)).toEqual([false, true]);
});
