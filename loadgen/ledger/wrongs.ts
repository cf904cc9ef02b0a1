import type { Counter } from '../tally/tally.ts';

/** A counter of something that went wrong with an event. Which defects are corruption is for the controller to say. */
export type WrongCounter = Extract<Counter, 'lost' | 'duplicated' | 'reordered' | 'misrouted' | `defect:${string}`>;

/** How often one thing went wrong, and when the first and last of those events were due. */
export interface Occurrences {
  count: number;
  fromMs: number;
  untilMs: number;
  /** The topic of the first. For a misrouted event, that is not the subscription's. */
  readonly topic: number;
}

export type WrongsOfSubscription = Partial<Record<WrongCounter, Occurrences>>;

/** What became of the events of one topic, among one worker's viewers. */
export interface TopicAccount {
  readonly topic: number;
  arrived: number;
  /** The sum and the highest of the ages of those that arrived. */
  totalAgeMs: number;
  worstAgeMs: number;
  wrongs: Partial<Record<WrongCounter, number>> | undefined;
}

/** Keeps who was wronged, and the accounts of each topic. It takes memory only for what happened. */
export class Wrongs {
  readonly #bySubscription = new Map<number, WrongsOfSubscription>();
  readonly #topics: (TopicAccount | undefined)[];

  /** With one topic no account of it is kept, since the run's own figures are its figures. */
  constructor(topics: number) {
    this.#topics = topics > 1 ? new Array(topics).fill(undefined) : [];
  }

  get keepsTopics(): boolean {
    return this.#topics.length > 0;
  }

  get topicAccounts(): TopicAccount[] {
    return this.#topics.filter((account) => account !== undefined);
  }

  /** The hot path, which allocates only for a topic's first event. Call it only if `keepsTopics`. */
  arrived(topic: number, ageMs: number, weight: number): void {
    const account = this.#topics[topic] ?? this.#open(topic);
    account.arrived += weight;
    account.totalAgeMs += ageMs * weight;
    if (ageMs > account.worstAgeMs) account.worstAgeMs = ageMs;
  }

  note(subscription: number, counter: WrongCounter, topic: number, dueAtMs: number, weight: number): void {
    const wrongs = this.#bySubscription.get(subscription) ?? {};
    this.#bySubscription.set(subscription, wrongs);
    wrongs[counter] ??= { count: 0, fromMs: dueAtMs, untilMs: dueAtMs, topic };
    const occurrences = wrongs[counter];
    occurrences.count += weight;
    occurrences.fromMs = Math.min(occurrences.fromMs, dueAtMs);
    occurrences.untilMs = Math.max(occurrences.untilMs, dueAtMs);
    if (!this.keepsTopics) return;
    const account = this.#topics[topic] ?? this.#open(topic);
    account.wrongs ??= {};
    account.wrongs[counter] = (account.wrongs[counter] ?? 0) + weight;
  }

  /** Gives what went wrong for a subscription that has been settled, and forgets it. */
  take(subscription: number): WrongsOfSubscription | undefined {
    const wrongs = this.#bySubscription.get(subscription);
    this.#bySubscription.delete(subscription);
    return wrongs;
  }

  #open(topic: number): TopicAccount {
    this.#topics[topic] = { topic, arrived: 0, totalAgeMs: 0, worstAgeMs: 0, wrongs: undefined };
    return this.#topics[topic];
  }
}
