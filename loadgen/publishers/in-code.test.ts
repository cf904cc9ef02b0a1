import { expect, test } from 'vitest';
import type { Send } from '../../contract/publish.ts';
import { publisherInCode } from './in-code.ts';
import { acceptingOnly, quoter } from './replies.ts';

const quote = () => quoter((text) => text.replaceAll('hunter2', '[hidden]'));
const inCode = (send: Send) => publisherInCode(send, { timeoutMs: 300, wantsReply: true }, quote());
const circular: Record<string, unknown> = {};
circular.self = circular;

test.each<[Send, object]>([
  [() => undefined, { fate: 'accepted', reply: '' }],
  [async () => 0, { fate: 'accepted', reply: '0' }],
  [() => ({ offset: 2n ** 60n }), { fate: 'accepted', reply: '{"offset":"1152921504606846976"}' }],
  [() => circular, { fate: 'accepted' }],
  [async () => false, { fate: 'refused', cause: 'publish.send gave false' }],
  [() => Promise.reject(new Error('no\nhunter2')), { fate: 'unknown', cause: 'publish.send threw: no [hidden]' }],
  [() => new Response('{}'), { fate: 'accepted', reply: '{}' }],
  [() => new Response('', { status: 429 }), { fate: 'refused', cause: 'HTTP 429' }],
  [() => new Response('', { status: 524 }), { fate: 'unknown', cause: 'HTTP 524' }],
  [() => new Promise(() => {}), { fate: 'unknown', cause: 'timeout' }],
])('what a send function does decides the fate: %#', async (send, outcome) => {
  expect(await inCode(send).send('final', '1')).toEqual(outcome);
});

test('a reply that does not match is a refusal, and only a few of their texts are kept', async () => {
  const publisher = acceptingOnly(
    inCode(({ body }) => (body === 'lost' ? circular : body)),
    { ok: true },
    quote(),
  );
  expect(await publisher.send('final', '{"ok":true}')).toMatchObject({ fate: 'accepted' });
  expect(await publisher.send('final', 'lost')).toMatchObject({ fate: 'unknown' });
  const outcomes = await Promise.all(Array.from({ length: 30 }, (_, id) => publisher.send('final', `{"id":${id}}`)));
  expect(outcomes[0]).toEqual({ fate: 'refused', cause: 'not accepted: {"id":0}' });
  expect(outcomes[29]).toEqual({ fate: 'refused', cause: 'not accepted' });
});
