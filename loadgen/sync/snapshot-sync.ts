import type { ResyncCause, Snapshot, StreamEvent, Sync, SyncHost } from '../../contract/viewer.ts';

/** A viewer that waits this many events for a snapshot forgets the oldest, and so needs a newer snapshot. */
const MAX_BUFFERED = 4096;

interface Wait {
  /** The snapshot must cover this sequence. */
  atLeast: number;
  readonly buffered: StreamEvent[];
}

/** Subscribe, buffer, fetch a snapshot, drop what it covers, and fetch again on a gap or a correction. */
export function snapshotSync(host: SyncHost): Sync {
  const waits = new Map<number, Wait>();
  const live = new Uint8Array(host.subscriptions);
  /** Whether the picture held all that had come when the last connection ended, so that a replay can follow it. */
  const isWhole = new Uint8Array(host.subscriptions);

  function fetch(subscription: number, needed: number, buffered: StreamEvent[], again = false): void {
    // A picture must never go back, even if this gateway is behind the last one.
    const atLeast = Math.max(needed || 0, host.sequence(subscription) || 0);
    live[subscription] = 0;
    waits.set(subscription, { atLeast, buffered });
    host.fetchSnapshot(subscription, atLeast, again);
  }

  function obstacle(event: StreamEvent, sequence: number): ResyncCause | undefined {
    if (event.sequence > sequence + 1 && !host.allowsSkips) return 'gap';
    return event.isCorrection ? 'correction' : undefined;
  }

  function resync(subscription: number, cause: ResyncCause, blocked: StreamEvent[], again: boolean): void {
    const first = blocked[0]!;
    host.resync(subscription, cause);
    fetch(subscription, first.isCorrection ? first.sequence : first.sequence - 1, blocked, again);
  }

  function receive(subscription: number, event: StreamEvent): void {
    if (live[subscription] === 0) {
      const wait = waits.get(subscription) ?? { atLeast: 0, buffered: [] };
      waits.set(subscription, wait);
      if (wait.buffered.push(event) > MAX_BUFFERED) wait.buffered.splice(0, MAX_BUFFERED / 2);
      return;
    }
    const sequence = host.sequence(subscription);
    if (event.sequence <= sequence) return;
    const cause = obstacle(event, sequence);
    if (cause === undefined) host.show(subscription, event.sequence, event.applyTo(host.picture(subscription)));
    else resync(subscription, cause, [event], false);
  }

  /** Goes on from the picture that the viewer has. A replay that leaves something out shows as a gap. */
  function resume(subscription: number, head: number, buffered: readonly StreamEvent[]): void {
    waits.delete(subscription);
    live[subscription] = 1;
    for (const event of buffered) receive(subscription, event);
    const sequence = host.sequence(subscription);
    if (live[subscription] === 1 && !(head > sequence)) host.show(subscription, sequence, host.picture(subscription));
  }

  return {
    begin: (subscription) => host.connect(subscription),

    subscribed(subscription, head, isResumed) {
      const buffered = waits.get(subscription)?.buffered ?? [];
      const hasPicture = isWhole[subscription] === 1 && !Number.isNaN(host.sequence(subscription));
      if (isResumed && hasPicture) resume(subscription, head, buffered);
      else fetch(subscription, head, buffered);
    },

    event: receive,

    snapshot(subscription, snapshot: Snapshot) {
      const wait = waits.get(subscription)!;
      const buffered = wait.buffered.sort((a, b) => a.sequence - b.sequence);
      let { sequence, picture } = snapshot;
      // The server did not give what was asked for, so asking again at once would only hammer it.
      const stale = sequence < wait.atLeast;
      for (const [index, event] of buffered.entries()) {
        if (event.sequence <= sequence) continue;
        const cause = obstacle(event, sequence);
        if (cause !== undefined) {
          resync(subscription, cause, buffered.slice(index), stale);
          return;
        }
        sequence = event.sequence;
        picture = event.applyTo(picture);
      }
      if (sequence < wait.atLeast) {
        host.resync(subscription, 'gap');
        fetch(subscription, wait.atLeast, buffered, true);
        return;
      }
      waits.delete(subscription);
      live[subscription] = 1;
      host.show(subscription, sequence, picture);
    },

    dropped(subscription) {
      if (waits.delete(subscription)) isWhole[subscription] = 0;
      else if (live[subscription] === 1) isWhole[subscription] = 1;
      live[subscription] = 0;
    },
  };
}
