import type { EventRecord, StreamName } from './event-record.ts';
import type { WrittenBody } from './written-body.ts';

/** An event in the log of its stream. */
export interface EntryOf<Stream> extends EventRecord {
  readonly stream: Stream;
  /** Its place in its stream. Consecutive events have consecutive positions, even where their sequences skip. */
  readonly position: number;
  readonly body: WrittenBody | undefined;
  certain: boolean;
  /** Whether a viewer of this worker has had it. */
  isSeen: boolean;
}

/** Every entry is made here, so that all have one shape. */
export function entryOf<Stream extends StreamName>(
  stream: Stream,
  record: Pick<EventRecord, 'sequence' | 'dueAtMs' | 'lagMs' | 'tag' | 'body' | 'shiftMs' | 'certain'>,
  position: number,
  publishedAtMs: number,
  acceptedAtMs: number,
): EntryOf<Stream> {
  const { topic, author } = stream;
  const { sequence, dueAtMs, lagMs, tag, body, shiftMs, certain } = record;
  return {
    stream,
    topic,
    author,
    sequence,
    position,
    dueAtMs,
    publishedAtMs,
    acceptedAtMs,
    lagMs,
    tag,
    body,
    shiftMs,
    certain,
    isSeen: false,
  };
}
