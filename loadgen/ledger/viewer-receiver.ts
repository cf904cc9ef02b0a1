import type { Accounts } from './accounts.ts';
import { type Receiver, UNNAMED } from './event-source.ts';
import type { Entry } from './stream-log.ts';
import { NO_SUBSCRIPTION, type Subscriptions } from './subscriptions.ts';

interface Viewers {
  readonly number: ArrayLike<number>;
  readonly firstSubscription: Uint32Array;
  keepsOneTopic(viewer: number): boolean;
}

/** Shows a source the viewer whose event it is identifying. One serves all viewers in turn, so nothing is allocated. */
export class ViewerReceiver implements Receiver {
  viewer = 0;
  readonly #viewers: Viewers;
  readonly #subscriptions: Subscriptions;
  readonly #accounts: Accounts;

  constructor(viewers: Viewers, subscriptions: Subscriptions, accounts: Accounts) {
    this.#viewers = viewers;
    this.#subscriptions = subscriptions;
    this.#accounts = accounts;
  }

  get number(): number {
    return this.#viewers.number[this.viewer]!;
  }

  get onlyTopic(): number {
    const viewers = this.#viewers;
    return viewers.keepsOneTopic(this.viewer)
      ? this.#subscriptions.topic(viewers.firstSubscription[this.viewer]!)
      : UNNAMED;
  }

  topics(): number[] {
    return this.#subscriptions.of(this.viewer).map((subscription) => this.#subscriptions.topic(subscription));
  }

  need(entry: Entry): number {
    const subscription = this.#subscriptions.find(this.viewer, entry.topic);
    return subscription === NO_SUBSCRIPTION ? 0 : this.#accounts.need(subscription, entry);
  }
}
