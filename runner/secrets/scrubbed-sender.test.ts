import { expect, test } from 'vitest';
import { COUNTED_DOUBTS } from '../../contract/doubt.ts';
import { scrubbedSender } from './scrubbed-sender.ts';
import { Secrets } from './secrets.ts';

test.each(COUNTED_DOUBTS)('a count of %s leaves a worker with its kind, and without a secret', (kind) => {
  const secrets = new Secrets();
  secrets.addCredential('hunter2-hunter2');
  secrets.addCredential(kind);
  const sent = [];
  const send = scrubbedSender((message) => sent.push(message), secrets);
  send({ type: 'tick', tick: { cells: [{ counts: { [`cause:${kind}:no hunter2-hunter2`]: 2 } }] } });
  expect(sent[0].tick.cells[0].counts).toEqual({ [`cause:${kind}:no [hidden]`]: 2 });
});
