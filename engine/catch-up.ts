import type { CatchUpReply, CatchUpRequest } from '../stack-api/wire.ts';
import type { Topic } from './topic.ts';

/** This is under NATS's limit of 1 MiB, and above the largest event with every character escaped. */
const MAX_REPLY_BYTES = 900_000;

type Tail = Pick<Topic, 'head' | 'eventText'>;

const UNWRITTEN: Tail = { head: 0, eventText: () => '' };

/** The size of a value as JSON, with the comma that follows it in a list. */
function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value)) + 1;
}

/**
 * Gives the events that a gateway has missed, as far as memory and one reply hold them. Every topic's head is always
 * included, since that is how the gateway knows to ask again.
 */
export function catchUp(
  request: CatchUpRequest,
  tailOf: (topic: string) => Tail | undefined,
  latestOnly: boolean = false,
): CatchUpReply {
  // Each gateway names all its topics twice a second, so one that is up to date must not allocate.
  const behind: { topic: string; have: number | null; tail: Tail; events: string[] }[] = [];
  for (const topic of Object.keys(request)) {
    const have = request[topic] ?? null;
    const tail = tailOf(topic) ?? UNWRITTEN;
    if (have === null || have < tail.head) behind.push({ topic, have, tail, events: [] });
  }
  const reply: CatchUpReply = Object.fromEntries(
    behind.map(({ topic, tail, events }) => [topic, { head: tail.head, events }]),
  );
  let roomBytes = MAX_REPLY_BYTES - jsonBytes(reply);
  for (const { have, tail, events } of behind) {
    const after = Math.max(have ?? tail.head, latestOnly ? tail.head - 1 : 0);
    for (let sequence = after + 1; sequence <= tail.head; sequence++) {
      const text = tail.eventText(sequence);
      if (text === undefined) break;
      roomBytes -= jsonBytes(text);
      if (roomBytes < 0) return reply;
      events.push(text);
    }
  }
  return reply;
}
