import type { Sync, SyncHost } from '../../contract/viewer.ts';

/** With no snapshot a viewer is live once subscribed. It shows what comes, replays too, and skips what it has had. */
export function streamSync(host: SyncHost): Sync {
  /** Whether this connection has yet to bring anything new. Only then is an old event a replay's overlap. */
  const replaying = new Uint8Array(host.viewers);
  return {
    begin: (viewer) => host.connect(viewer),
    subscribed: (viewer) => host.show(viewer, host.sequence(viewer), host.picture(viewer)),
    event(viewer, event) {
      if (replaying[viewer] === 1 && event.sequence <= host.sequence(viewer)) return;
      replaying[viewer] = 0;
      host.show(viewer, event.sequence, event.applyTo(host.picture(viewer)));
    },
    snapshot() {
      throw new Error('A viewer with no snapshot URL was given a snapshot.');
    },
    dropped(viewer) {
      replaying[viewer] = 1;
    },
  };
}
