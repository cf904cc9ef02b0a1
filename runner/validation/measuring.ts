import { eventWritesOf } from '../../contract/loads.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { protocolOf } from './protocols.ts';

/** This value of `fields.sequence` means the protocol's own id for a message, and not a path into the message. */
const PROTOCOL_ID = '@id';

/** Whether the scenario gives the ledger enough to tell a working target from a broken one. */
export function* measuringProblems(
  { target, publish, httpLoad, topics, viewers }: OwnScenario,
  isWritten: (path: KeyPath) => boolean,
): Generator<Problem> {
  const { sequence, sentAt } = target.fields;
  const decodes = target.decode !== undefined;
  const sequenced = sequence !== undefined || decodes;
  const hasAuthors = publish !== undefined || eventWritesOf(viewers).length > 0;

  if (!hasAuthors && target.maxSilence === undefined)
    yield problemAt(
      'target.maxSilence',
      'is needed when there is no publish, or a target that died for everyone would pass: give the longest a topic may be quiet, such as 10s',
    );
  if (sentAt === undefined && !decodes && !(hasAuthors && sequenced))
    yield problemAt(
      'target.fields.sentAt',
      `is needed to measure age: give the path to each message's timestamp${hasAuthors ? ', or give fields.sequence' : ''}`,
    );
  const needSequence = { 'target.snapshot': target.snapshot, 'publish.ack': publish?.ack };
  for (const [path, value] of Object.entries(needSequence))
    if (value && !sequenced) yield problemAt(path, 'needs target.fields.sequence, to line it up with the stream');
  if (topics.latestOnly && !sequenced)
    yield problemAt('topics.latestOnly', 'needs target.fields.sequence, to tell which value is the latest');
  if (sequence === PROTOCOL_ID && typeof target.protocol === 'string' && !protocolOf(target)?.hasMessageIds)
    yield problemAt(
      'target.fields.sequence',
      `${PROTOCOL_ID} is the id of an SSE event, and ${target.protocol} has none`,
    );

  if (publish && !publish.send && sequence !== undefined && !publish.ack && !publish.body.includes('{{sequence}}'))
    yield problemAt(
      'publish.body',
      'needs {{sequence}}, or else publish.ack if the target numbers events and says so in its reply',
    );
  if (publish?.ack && isWritten(['publish', 'body']) && publish.body.includes('{{sequence}}'))
    yield problemAt(
      'publish.body',
      'cannot have {{sequence}} beside publish.ack, since the target then numbers events itself',
    );
  if (publish && !publish.send && !sequenced && !publish.body.includes('{{sentAt}}'))
    yield problemAt('publish.body', 'needs {{sentAt}} to measure age, as there is no target.fields.sequence');

  if (target.split !== undefined && (target.encoding === 'msgpack' || typeof target.encoding === 'object'))
    yield problemAt('target.split', 'works on text, and not on MessagePack or protobuf');
  if (target.split?.includes('\\'))
    yield problemAt('target.split', 'has a backslash: in YAML, write an escape in double quotes, as in "\\n"');

  const { state } = target;
  if (state && !target.snapshot && (state.initial === undefined || state.expected === undefined))
    yield problemAt('target.state', 'needs target.snapshot, or else both initial and expected');
  if (httpLoad && !target.snapshot) yield problemAt('httpLoad', 'needs a target.snapshot URL to put its load on');
}
