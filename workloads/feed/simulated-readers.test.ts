import { expect, test } from 'vitest';
import { SimulatedReaders } from './simulated-readers.ts';

const visit = { reader: 1, device: 0, cache: 'shared' } as const;
const turnGetting = (reply) => ({ dueAtEpochMs: 0, send: async () => reply, record() {} });
const pageOf = (id: number) => ({ ok: true, body: JSON.stringify({ items: [{ post: { id } }] }) });

test('a post is found on the page of another device that is still under way', async () => {
  const readers = new SimulatedReaders();
  void readers.open(turnGetting(new Promise((resolve) => setImmediate(resolve, pageOf(7)))), visit);
  expect(await readers.wasShown(1, 7)).toBe(true);
});

test('a post that no page had is missed, unless a page was lost', async () => {
  const readers = new SimulatedReaders();
  await readers.open(turnGetting(pageOf(6)), visit);
  expect(await readers.wasShown(1, 7)).toBe(false);
  await readers.open(turnGetting({ ok: false }), visit);
  expect(await readers.wasShown(1, 7)).toBeUndefined();
});
