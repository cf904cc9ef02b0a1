import fc from 'fast-check';
import { expect, it } from 'vitest';
import { EAGER_PACKING, openLedger, receivedEventOf, recordOf } from './ledger.fixture.ts';
import { PACKING } from './packer.ts';

const [VIEWERS, HELD, TOPICS] = [4, 2, 5];
const AUTHORS = ['publisher -1', 'publisher -2', 'viewer 0', 'viewer 1'];
/** Each step of a history takes this long, so the second of grace after an unsubscribe is four steps. */
const STEP_MS = 250;

const viewer = fc.nat(VIEWERS - 1);
const fate = fc.constantFrom('send', 'send', 'send', 'drop', 'double', 'delay');
const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      kind: fc.constant('publish'),
      topic: fc.nat(TOPICS - 1),
      author: fc.constantFrom(...AUTHORS),
      fates: fc.array(fate, { minLength: VIEWERS, maxLength: VIEWERS }),
      leaksTo: fc.option(viewer, { freq: 2 }),
    }),
  },
  fc.record({ kind: fc.constant('release'), viewer }),
  fc.record({ kind: fc.constant('switch'), viewer, slot: fc.nat(HELD - 1), skip: fc.nat(TOPICS - HELD - 1) }),
  fc.record({ kind: fc.constant('news') }),
);
const history = fc.record({
  steps: fc.array(step, { maxLength: 60, size: 'max' }),
  echo: fc.boolean(),
  packing: fc.constantFrom(PACKING, EAGER_PACKING, { ...EAGER_PACKING, fewest: 1 }),
  /** With one author on one topic, a stream grows long enough to be packed many times. */
  isOneStream: fc.boolean(),
  /** What a message says of itself, beside its author's sequence. */
  names: fc.constantFrom('stamp', 'stamp and topic', 'topic and author', 'stamp without sequence'),
});

/** Remembers everything in sets, and knows which event each message is. */
class NaiveChecker {
  readonly counts: Record<string, number> = {};
  readonly #echo: boolean;
  readonly #held = Array.from({ length: VIEWERS }, () => new Map());
  readonly #leftAtMs = Array.from({ length: VIEWERS }, () => new Map());

  constructor(echo: boolean) {
    this.#echo = echo;
  }

  holds = (viewer, topic) => this.#held[viewer].has(topic);

  subscribe(viewer, topic) {
    this.#held[viewer].set(topic, { owed: new Set(), got: new Set() });
  }

  unsubscribe(viewer, topic, atMs) {
    const { owed, got } = this.#held[viewer].get(topic);
    for (const event of owed) if (!got.has(event)) this.#count('lost');
    this.#held[viewer].delete(topic);
    this.#leftAtMs[viewer].set(topic, atMs);
  }

  publish(event) {
    for (const [viewer, held] of this.#held.entries())
      if (this.#echo || event.author !== `viewer ${viewer}`) held.get(event.topic)?.owed.add(event);
  }

  arrive(viewer, event, atMs) {
    const subscription = this.#held[viewer].get(event.topic);
    if (subscription === undefined) {
      const leftAtMs = this.#leftAtMs[viewer].get(event.topic) ?? -Infinity;
      return this.#count(atMs <= leftAtMs + 1000 || event.dueAtMs <= leftAtMs ? 'chatter' : 'misrouted');
    }
    const { owed, got } = subscription;
    const isOvertaken = [...got].some(({ author, sequence }) => author === event.author && sequence > event.sequence);
    if (owed.has(event)) {
      this.#count(got.has(event) ? 'duplicated' : 'delivered');
      if (!got.has(event) && isOvertaken) this.#count('reordered');
    }
    got.add(event);
  }

  #count(name) {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }
}

it('agrees with a checker that keeps sets, for any subscriptions, authors, switches and faults', () => {
  const seen = new Set<string>();
  fc.assert(
    fc.property(history, ({ steps, echo, names, packing, isOneStream }) => {
      const sequenced = names !== 'stamp without sequence';
      const { ledger, learn, subscribe, counts } = openLedger({
        viewers: VIEWERS,
        topics: HELD,
        switches: true,
        echo,
        sequenced,
        hasSeveralAuthors: true,
        packing,
      });
      const naive = new NaiveChecker(echo);
      const topicOf = Array.from({ length: VIEWERS * HELD }, (_, subscription) => subscription % TOPICS);
      const hold = (subscription, atMs) => {
        subscribe(atMs, { subscription, topic: topicOf[subscription] });
        naive.subscribe(Math.floor(subscription / HELD), topicOf[subscription]);
      };
      const release = (subscription, atMs) => {
        ledger.settle(subscription, atMs);
        naive.unsubscribe(Math.floor(subscription / HELD), topicOf[subscription], atMs);
      };
      for (const subscription of topicOf.keys()) hold(subscription, 0);

      const lastSequences = new Map();
      const delayed = Array.from({ length: VIEWERS }, () => []);
      const untold = [];
      let atMs = 0;
      const deliver = (viewer, { event, received }) => {
        ledger.event(viewer, received, received.topic, false, atMs + 1, 0);
        naive.arrive(viewer, event, atMs + 1);
      };
      for (const step of steps) {
        atMs += STEP_MS;
        if (step.kind === 'news') learn(untold.splice(0), atMs);
        else if (step.kind === 'release')
          for (const message of delayed[step.viewer].splice(0)) deliver(step.viewer, message);
        else if (step.kind === 'switch') {
          const subscription = step.viewer * HELD + step.slot;
          ledger.endBy(subscription, atMs);
          // The old topic drains for as long as the ledger may hold back what its viewer saw.
          while (!ledger.canSettle(subscription, atMs)) {
            atMs += STEP_MS;
            learn(untold.splice(0), atMs);
          }
          const free = [...Array(TOPICS).keys()].filter((topic) => !naive.holds(step.viewer, topic));
          release(subscription, atMs);
          topicOf[subscription] = free[step.skip];
          hold(subscription, atMs);
        } else {
          const { topic, author, fates, leaksTo } = isOneStream ? { ...step, topic: 1, author: 'viewer 0' } : step;
          const sequence = (lastSequences.get(`${topic} ${author}`) ?? 0) + 1;
          lastSequences.set(`${topic} ${author}`, sequence);
          const event = recordOf(sequence, atMs, { topic, author });
          // Viewers that get the same bytes share one object.
          const received = receivedEventOf(sequenced ? sequence : NaN, names.includes('stamp') ? atMs : NaN, {
            ...(names.includes('topic') && { topic }),
            ...(names.includes('author') && { author: author.split(' ')[1] }),
          });
          untold.push(event);
          naive.publish(event);
          for (const [viewer, fate] of fates.entries()) {
            if (!naive.holds(viewer, topic) && viewer !== leaksTo) continue;
            if (fate === 'delay') delayed[viewer].push({ event, received });
            else
              for (let copy = { drop: 0, send: 1, double: 2 }[fate]; copy > 0; copy--)
                deliver(viewer, { event, received });
          }
        }
      }
      learn(untold, atMs);
      ledger.seal();
      for (const subscription of topicOf.keys()) release(subscription, atMs + 1000);

      expect(counts).toEqual(naive.counts);
      for (const name of Object.keys(counts)) seen.add(name);
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect([...seen].sort()).toEqual(['chatter', 'delivered', 'duplicated', 'lost', 'misrouted', 'reordered']);
});
