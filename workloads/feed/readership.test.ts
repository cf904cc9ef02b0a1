import { expect, test } from 'vitest';
import { Readership } from './readership.ts';

const visit = { reader: 1, device: 0, cache: 'shared' } as const;
const turnGetting = (reply) => ({ dueAtEpochMs: 0, send: async () => reply, record() {} });
const pageOf = (id: number) => ({ ok: true, body: JSON.stringify({ items: [{ post: { id } }] }) });

test('a post is found on the page of another device that is still under way', async () => {
  const readership = new Readership();
  void readership.open(turnGetting(new Promise((resolve) => setImmediate(resolve, pageOf(7)))), visit);
  expect(await readership.wasShown(1, 7)).toBe(true);
});

test('a post that no page had is missed, unless a page was lost', async () => {
  const readership = new Readership();
  await readership.open(turnGetting(pageOf(6)), visit);
  expect(await readership.wasShown(1, 7)).toBe(false);
  await readership.open(turnGetting({ ok: false }), visit);
  expect(await readership.wasShown(1, 7)).toBeUndefined();
});
