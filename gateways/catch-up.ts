import { createInbox, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { type CatchUpReply, type CatchUpRequest, SUBJECTS } from '../stack-api/wire.ts';
import type { Topic } from './topic.ts';

/** A lost last event leaves no gap to notice, so the engine is asked this long after each request, answered or not. */
const POLL_MS = 500;
/** An engine that has answered no request for this long may have events that the gateway does not know of. */
const SILENT_AFTER_MS = 2000;

/**
 * Asks the engine for what the live subjects lost, in one request for all topics. A request never times out: it is
 * only asked again, and an answer is used whenever it comes. So neither a slow link nor this process's own stall
 * can pass for a failure.
 */
export class CatchUp {
  readonly #nats: NatsConnection;
  readonly #topics: ReadonlyMap<string, Topic>;
  readonly #inbox: string = createInbox();
  readonly #poll: NodeJS.Timeout = setInterval(() => this.ask(), POLL_MS);
  /** The topics that may be behind, so that finding those that are does not take a look at every one. */
  readonly #maybeBehind: Set<string> = new Set();
  #requests = 0;
  /** Where the answer to the newest request will come, until it has. */
  #awaitedSubject: string | undefined;
  #isWantedAgain = false;
  #answeredAtMs = -Infinity;

  constructor(nats: NatsConnection, topics: ReadonlyMap<string, Topic>) {
    this.#nats = nats;
    this.#topics = topics;
    nats.subscribe(`${this.#inbox}.*`, { callback: (error, reply) => void (error ?? this.#apply(reply)) });
  }

  /** Whether the engine has answered lately. */
  get isAnswered(): boolean {
    return performance.now() - this.#answeredAtMs < SILENT_AFTER_MS;
  }

  /** Asks about this topic, and the others that are known to be behind: now, or when the request in flight is answered. */
  askSoon(name: string): void {
    this.#maybeBehind.add(name);
    if (this.#awaitedSubject === undefined) this.#askBehind();
    else this.#isWantedAgain = true;
  }

  ask(): void {
    this.#request([...this.#topics]);
    this.#poll.refresh();
  }

  close(): void {
    clearInterval(this.#poll);
  }

  /** Each new topic asks, so naming them all each time would cost the square of their number. */
  #askBehind(): void {
    const behind: [string, Topic][] = [];
    for (const name of this.#maybeBehind) {
      const topic = this.#topics.get(name);
      if (topic?.isBehind) behind.push([name, topic]);
      else this.#maybeBehind.delete(name);
    }
    this.#request(behind);
  }

  #request(topics: readonly [string, Topic][]): void {
    if (topics.length === 0 || this.#nats.isClosed()) return;
    const request: CatchUpRequest = Object.fromEntries(topics.map(([name, topic]) => [name, topic.head]));
    this.#awaitedSubject = `${this.#inbox}.${++this.#requests}`;
    this.#isWantedAgain = false;
    this.#nats.publish(SUBJECTS.catchUp, JSON.stringify(request), { reply: this.#awaitedSubject });
  }

  #apply(reply: Msg): void {
    let moved = false;
    const entries = entriesOf(reply);
    if (entries !== undefined) this.#answeredAtMs = performance.now();
    for (const [name, entry] of entries ?? []) {
      const topic = this.#topics.get(name);
      if (topic?.repair(entry)) moved = true;
      if (topic?.isBehind) this.#maybeBehind.add(name);
    }
    if (reply.subject !== this.#awaitedSubject) return;
    this.#awaitedSubject = undefined;
    // After an answer that did not help, asking again at once would spin.
    if (moved || this.#isWantedAgain) this.#askBehind();
  }
}

/** With no engine running, NATS itself answers, with no body. */
function entriesOf(reply: Msg): [string, CatchUpReply[string]][] | undefined {
  try {
    return Object.entries(reply.json<CatchUpReply>()).filter(
      ([, entry]) => Number.isSafeInteger(entry.head) && Array.isArray(entry.events),
    );
  } catch {
    return undefined;
  }
}
