import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sequencer } from './sequencer.ts';

test('whatever arrives, and whenever the head is learned, what follows it comes out once and in order', () => {
  const arrivals = fc.array(fc.integer({ min: 1, max: 30 }), { maxLength: 80 });
  fc.assert(
    fc.property(arrivals, fc.nat(10), arrivals, (before, head, after) => {
      const sequencer = new Sequencer();
      for (const sequence of before) sequencer.offer(sequence, sequence);
      expect(sequencer.take()).toEqual([]);
      sequencer.learnHead(head);
      const output = sequencer.take();
      for (const sequence of after) {
        sequencer.offer(sequence, sequence);
        output.push(...sequencer.take());
      }
      const arrived = new Set([...before, ...after]);
      const expected = [];
      for (let next = head + 1; arrived.has(next); next++) expected.push(next);
      expect(output).toEqual(expected);
      expect(sequencer.isBehind).toBe(Math.max(...arrived) > head + expected.length);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a later head skips nothing, and an event too far ahead is not kept', () => {
  const sequencer = new Sequencer();
  sequencer.learnHead(1);
  sequencer.learnHead(9);
  expect(sequencer.offer(1e6, 'far')).toBe(false);
  expect([sequencer.head, sequencer.isBehind]).toEqual([1, true]);
});
