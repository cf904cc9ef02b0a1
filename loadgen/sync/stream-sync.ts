import type { Sync, SyncHost } from '../../contract/viewer.ts';

/** With no snapshot a viewer is live once subscribed. It shows what comes, replays too, and skips what it has had. */
export function streamSync(host: SyncHost): Sync {
  /** Whether this connection has yet to bring anything new. Only then is an old event a replay's overlap. */
  const replaying = new Uint8Array(host.subscriptions);
  return {
    begin: (subscription) => host.connect(subscription),
    subscribed: (subscription) => host.show(subscription, host.sequence(subscription), host.picture(subscription)),
    event(subscription, event) {
      if (replaying[subscription] === 1 && event.sequence <= host.sequence(subscription)) return;
      replaying[subscription] = 0;
      host.show(subscription, event.sequence, event.applyTo(host.picture(subscription)));
    },
    snapshot() {
      throw new Error('A viewer with no snapshot URL was given a snapshot.');
    },
    dropped(subscription) {
      replaying[subscription] = 1;
    },
  };
}
