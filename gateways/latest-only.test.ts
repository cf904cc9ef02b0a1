import { expect, test } from 'vitest';
import { frameOf, Outbox } from './outbox.ts';
import { outboxPolicy } from './outbox-policy.ts';
import { Sequencer } from './sequencer.ts';

test('a gap is passed over, and an older value never follows a newer one', () => {
  const sequencer = new Sequencer<number>(true);
  sequencer.learnHead(1);
  for (const sequence of [9000, 3]) sequencer.offer(sequence, sequence);
  expect(sequencer.take()).toEqual([3, 9000]);
  expect([sequencer.offer(2, 2), sequencer.isBehind]).toEqual([false, false]);
});

test("only each topic's newest value waits for a slow viewer, which is not evicted", () => {
  const sent = [];
  let pinged = 0;
  const socket = {
    send: (payload) => sent.push(payload),
    ping: (count) => (pinged = Number(count)),
    cork: (write) => write(),
    getBufferedAmount: () => 0,
  };
  const policy = outboxPolicy({ bytes: 512_000, ms: 5000 }, true);
  const outbox = new Outbox(socket, policy, { deliveries: 0, peakUnreadBytes: 0 }, 0);
  for (let second = 5; second <= 20; second++)
    for (const topic of ['a', 'b'])
      outbox.sendLatest(topic, [frameOf(topic + second, true, second * 1000)], second * 1000);
  expect([sent, outbox.isTooSlow(20_000)]).toEqual([['a5', 'b5'], false]);
  outbox.acknowledge(pinged, 20_000);
  expect(sent).toEqual(['a5', 'b5', 'a20', 'b20']);
});
