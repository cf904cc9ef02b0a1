import { expect, it } from 'vitest';
import { isAnswerToWrite } from '../reading/error-reply.ts';
import { viewerAuthor } from './event-record.ts';
import { openLedger, recordOf } from './ledger.fixture.ts';

it.for([
  [{ type: 'ack', seq: 1 }, true],
  [{ event: 'messageAck', seq: 1 }, true],
  [['receipt', { seq: 1 }], true],
  [{ type: 'error', seq: 1 }, true],
  [{ type: 'track', seq: 1 }, false],
  [{ type: 'message', status: 'acked', seq: 1 }, false],
])('reads %j as an answer to a write: %s', ([message, isAnswer]) => {
  expect(isAnswerToWrite(message)).toBe(isAnswer);
});

it("settles nobody's event with an answer that quotes only a sequence", () => {
  const { subscribe, learn, arrive, settle, counts } = openLedger({ hasSeveralAuthors: true });
  subscribe(0);
  learn(
    [1, 0].map((viewer) => recordOf(1, 100, { author: viewerAuthor(viewer) })),
    200,
  );
  arrive(1, NaN, 101, { readsAsError: true });
  settle(1000);
  expect(counts).toEqual({ chatter: 1, lost: 2 });
});
