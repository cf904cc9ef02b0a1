import fc from 'fast-check';
import { expect, test } from 'vitest';
import { choosePage, DAY_MS, KEPT_MS, type ListChange, needsScan, type PageInputs } from './page.ts';
import { OWN, PackedReferences, pack, type Reference, SEEN } from './references.ts';

const NOW_MS = 100 * DAY_MS;
const seeded = { seed: 7, numRuns: 200 };

const packed = (references: Reference[]) => new PackedReferences(pack(references));
const opening = ({ list = [], pulled = [], ...more }): PageInputs => ({
  nowMs: NOW_MS,
  lastOpenMs: NOW_MS - DAY_MS,
  list: packed(list),
  pulled: packed(pulled),
  seenFlag: SEEN,
  likesOf: () => 0,
  ...more,
});
const idsOf = (more) => choosePage(opening(more)).page.map(({ reference }) => reference.post);
const aged = (post: number, ageMs: number, flags = 0) => ({ post, atMs: NOW_MS - ageMs, flags });

function changed(list: Reference[], { replaced, appended, droppedFromHead }: ListChange) {
  const replacements = new Map(replaced);
  return [...list.map((old, index) => replacements.get(index) ?? old), ...appended].slice(droppedFromHead);
}

test('a reference is 16 bytes, and comes back as it was', () => {
  const word = fc.nat(2 ** 32 - 1);
  const reference = fc.record({ post: word, atMs: fc.maxSafeNat(), flags: word });
  fc.assert(
    fc.property(fc.array(reference), (references) => {
      expect(pack(references)).toHaveLength(16 * references.length);
      expect([...packed(references)]).toEqual(references);
    }),
    seeded,
  );
});

test('no history of posts, late or repeated pushes, absences and opens repeats a post within seven days', () => {
  const step = fc.oneof(
    fc.record({ kind: fc.constant('post'), count: fc.integer({ min: 1, max: 40 }), isFamous: fc.boolean() }),
    fc.record({ kind: fc.constant('push'), from: fc.nat(200) }),
    fc.record({ kind: fc.constant('wait'), days: fc.constantFrom(0.5, 1, 3, 6, 7, 8) }),
    fc.record({ kind: fc.constant('open') }),
  );
  fc.assert(
    fc.property(fc.array(step, { minLength: 20, maxLength: 80 }), (steps) => {
      let [nowMs, lastOpenMs, lastPost] = [NOW_MS, NOW_MS, 0];
      let list: Reference[] = [];
      const famous: Reference[] = [];
      const ordinary: Reference[] = [];
      const shownAtMs = new Map<number, number>();
      for (const next of steps) {
        if (next.kind === 'wait') nowMs += next.days * DAY_MS;
        else if (next.kind === 'push') list.push(...ordinary.slice(next.from % (ordinary.length + 1)));
        else if (next.kind === 'post')
          for (let made = 0; made < next.count; made++)
            (next.isFamous ? famous : ordinary).push({ post: ++lastPost, atMs: nowMs, flags: 0 });
        else {
          const pulled = needsScan(nowMs, lastOpenMs) ? [...famous, ...ordinary] : famous;
          const { page, change } = choosePage(opening({ nowMs, lastOpenMs, list, pulled }));
          for (const { reference } of page) {
            if (nowMs - (shownAtMs.get(reference.post) ?? -Infinity) <= KEPT_MS) return false;
            shownAtMs.set(reference.post, nowMs);
          }
          [list, lastOpenMs] = [changed(list, change), nowMs];
        }
      }
      return true;
    }),
    seeded,
  );
});

test('opens show every kept post once, in full pages and best first', () => {
  const post = fc.record({ ageMs: fc.nat(KEPT_MS), likes: fc.nat(50) });
  fc.assert(
    fc.property(fc.array(post, { maxLength: 200, size: 'max' }), (posts) => {
      let list = posts.map(({ ageMs }, index) => aged(index, ageMs));
      const scores: number[] = [];
      for (let left = posts.length; left > -30; left -= 30) {
        const { page, change } = choosePage(opening({ list, likesOf: (id) => posts[id]!.likes }));
        expect(page).toHaveLength(Math.max(0, Math.min(30, left)));
        scores.push(...page.map(({ score }) => score));
        list = changed(list, change);
      }
      expect(scores).toEqual(scores.toSorted((a, b) => b - a));
    }),
    seeded,
  );
});

test("only the newest 500 are ranked, and the reader's own post comes before the best liked", () => {
  const list = [aged(900, DAY_MS, OWN), ...Array.from({ length: 600 }, (_, index) => aged(index, 600 - index))];
  const likesOf = (post: number) => (post === 100 || post === 101 ? 1000 : 0);
  expect(choosePage(opening({ list, likesOf })).candidates).toBe(500);
  expect(idsOf({ list, likesOf }).slice(0, 3)).toEqual([900, 101, 599]);
});

test('posts leave after seven days, but a reader away longer gets those since the last open', () => {
  const list = [aged(1, 11 * DAY_MS), aged(2, KEPT_MS + 1), aged(3, KEPT_MS)];
  expect(idsOf({ list })).toEqual([3]);
  expect(choosePage(opening({ list })).change.droppedFromHead).toBe(2);
  expect(idsOf({ pulled: list, lastOpenMs: NOW_MS - 10 * DAY_MS })).toEqual([3, 2]);
});
