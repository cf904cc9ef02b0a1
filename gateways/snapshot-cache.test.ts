import { setImmediate as settle } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SnapshotAhead, snapshotCache } from './snapshot-cache.ts';

/** A cache whose fetches wait until the test answers them. */
function cacheOnHold(settings = {}) {
  const fetches = [];
  const time = { nowMs: 1 };
  const origin = () => new Promise((resolve, reject) => fetches.push({ resolve, reject }));
  const source = snapshotCache(origin, { nowMs: () => time.nowMs, coolDownMs: 20, ...settings });
  const get = async (atLeast = 0, topic = 'final') => {
    const { snapshot, fetched } = await source(topic, atLeast);
    return `${fetched ? 'MISS' : 'HIT'} ${snapshot.throughSequence}`;
  };
  async function answer(throughSequence) {
    fetches.at(-1).resolve({ throughSequence, body: new Uint8Array() });
    await settle();
  }
  return { fetches, time, get, answer };
}

test('a crowd shares one fetch, which is kept for a second', async () => {
  const { fetches, time, get, answer } = cacheOnHold();
  const crowd = Promise.all([get(), get(), get(4)]);
  await answer(4);
  expect(await crowd).toEqual(['MISS 4', 'HIT 4', 'HIT 4']);
  time.nowMs += 999;
  expect(await get()).toBe('HIT 4');
  time.nowMs += 1;
  const late = get();
  await answer(5);
  expect([await late, fetches.length]).toEqual(['MISS 5', 2]);
});

test('those who need more than the fetch in flight gave share one more, and hold up nobody else', async () => {
  const { fetches, get, answer } = cacheOnHold();
  const first = get();
  const demanding = Promise.all([get(5), get(5), get(6)]);
  await answer(4);
  expect([await first, await get(4)]).toEqual(['MISS 4', 'HIT 4']);
  await answer(6);
  expect([await demanding, fetches.length]).toEqual([['MISS 6', 'HIT 6', 'HIT 6'], 2]);
});

test('a sequence that the origin has not reached is refused, and the next fetch must wait', async () => {
  const { fetches, get, answer } = cacheOnHold();
  const hopeless = get(99).catch((error) => error);
  await answer(4);
  expect(await hopeless).toBeInstanceOf(SnapshotAhead);
  const next = get(5);
  expect([fetches.length, await get(4)]).toEqual([1, 'HIT 4']);
  await expect.poll(() => fetches.length).toBe(2);
  await answer(5);
  expect(await next).toBe('MISS 5');
});

test('a failed fetch fails all who wait for it, and is not remembered', async () => {
  const { fetches, get, answer } = cacheOnHold();
  const crowd = Promise.allSettled([get(), get()]);
  fetches[0].reject(new Error('away'));
  expect((await crowd).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
  const next = get();
  await expect.poll(() => fetches.length).toBe(2);
  await answer(1);
  expect(await next).toBe('MISS 1');
});

test('the topic refilled longest ago makes room, but never one in mid-fetch', async () => {
  const { fetches, get, answer } = cacheOnHold({ maxTopics: 2 });
  for (const topic of ['a', 'b', 'c']) await Promise.all([get(0, topic), answer(1)]);
  expect([await get(0, 'b'), await get(0, 'c')]).toEqual(['HIT 1', 'HIT 1']);
  void get(0, 'a');
  void get(0, 'd');
  await expect(get(0, 'e')).rejects.toThrow('too many topics');
  expect(fetches.length).toBe(5);
});
