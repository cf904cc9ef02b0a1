import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seededRandom } from '../../contract/random.ts';
import { artistOf, orderOf, playlistOf, shuffled, spreadArtists } from './order.ts';

const SEEDED = { seed: 7, numRuns: 500 };
const shuffles = fc.record({ source: fc.nat(1000), sourceVersion: fc.nat(1000), seed: fc.nat() });
const sorted = (tracks) => [...tracks].sort((a, b) => a - b);

test('a shuffle is a permutation of its playlist, and the same each time', () => {
  fc.assert(
    fc.property(shuffles, (shuffle) => {
      expect(sorted(orderOf(shuffle))).toEqual(playlistOf(shuffle));
      expect(orderOf(shuffle)).toEqual(orderOf({ ...shuffle }));
    }),
    SEEDED,
  );
});

test('each order of three tracks comes from about a sixth of the seeds', () => {
  const counts = new Map();
  for (let seed = 0; seed < 30_000; seed++) {
    const order = shuffled([0, 1, 2], seededRandom(seed, 'shuffle')).join();
    counts.set(order, (counts.get(order) ?? 0) + 1);
  }
  expect(counts.size).toBe(6);
  for (const count of counts.values()) expect(Math.abs(count - 5000)).toBeLessThan(250);
});

test('spreading keeps every track, and parts all neighbours by one artist when any order could', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(11), { maxLength: 20 }), (tracks) => {
      const order = spreadArtists(tracks);
      const artists = order.map(artistOf);
      const most = Math.max(0, ...artists.map((artist) => artists.filter((each) => each === artist).length));
      expect(sorted(order)).toEqual(sorted(tracks));
      expect(artists.some((artist, index) => artist === artists[index - 1])).toBe(most > Math.ceil(order.length / 2));
    }),
    SEEDED,
  );
});
