import { expect, test } from 'vitest';
import { stateDoubt } from './doubts.ts';

test.each([
  ['eventsUnsent', 'late', 'Events were never sent, because earlier publishes were not accepted in time (3 times).'],
  ['eventsUnsent', 'EMFILE', 'because the publisher ran out of files, ports or memory (EMFILE) (3 times).'],
  ['requestsUnsent', 'late my read', 'Requests of "my read" were not sent, because every connection was busy'],
  ['requestsUnsent', 'ENOMEM read', 'Requests of "read" were not sent, because the machine ran out of memory'],
  ['requestsUnsent', 'other causes', 'There were other causes (3 times).'],
  ['viewersLeftOut', 'EMFILE', '3 viewers were left out (EMFILE) because a worker ran out of file descriptors'],
  ['driverThrew', 'no: such thing', 'The driver threw: no: such thing (3 times).'],
])('a count of %s with the detail "%s" is put into words', (kind, detail, words) => {
  expect(stateDoubt({ kind, detail, count: 3 })).toEqual({ kind, text: expect.stringContaining(words) });
});
