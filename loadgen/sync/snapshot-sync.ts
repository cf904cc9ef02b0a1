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
  const live = new Uint8Array(host.viewers);

  function fetch(viewer: number, needed: number, buffered: StreamEvent[], again = false): void {
    // A picture must never go back, even if this gateway is behind the last one.
    const atLeast = Math.max(needed || 0, host.sequence(viewer) || 0);
    live[viewer] = 0;
    waits.set(viewer, { atLeast, buffered });
    host.fetchSnapshot(viewer, atLeast, again);
  }

  function obstacle(event: StreamEvent, sequence: number): ResyncCause | undefined {
    if (event.sequence > sequence + 1 && !host.latestOnly) return 'gap';
    return event.isCorrection ? 'correction' : undefined;
  }

  function resync(viewer: number, cause: ResyncCause, blocked: StreamEvent[], again: boolean): void {
    const first = blocked[0]!;
    host.resync(viewer, cause);
    fetch(viewer, first.isCorrection ? first.sequence : first.sequence - 1, blocked, again);
  }

  return {
    begin: (viewer) => host.connect(viewer),

    subscribed: (viewer, head) => fetch(viewer, head, waits.get(viewer)?.buffered ?? []),

    event(viewer, event) {
      if (live[viewer] === 0) {
        const wait = waits.get(viewer) ?? { atLeast: 0, buffered: [] };
        waits.set(viewer, wait);
        if (wait.buffered.push(event) > MAX_BUFFERED) wait.buffered.splice(0, MAX_BUFFERED / 2);
        return;
      }
      const sequence = host.sequence(viewer);
      if (event.sequence <= sequence) return;
      const cause = obstacle(event, sequence);
      if (cause === undefined) host.show(viewer, event.sequence, event.applyTo(host.picture(viewer)));
      else resync(viewer, cause, [event], false);
    },

    snapshot(viewer, snapshot: Snapshot) {
      const wait = waits.get(viewer)!;
      const buffered = wait.buffered.sort((a, b) => a.sequence - b.sequence);
      let { sequence, picture } = snapshot;
      // The server did not give what was asked for, so asking again at once would only hammer it.
      const stale = sequence < wait.atLeast;
      for (const [index, event] of buffered.entries()) {
        if (event.sequence <= sequence) continue;
        const cause = obstacle(event, sequence);
        if (cause !== undefined) {
          resync(viewer, cause, buffered.slice(index), stale);
          return;
        }
        sequence = event.sequence;
        picture = event.applyTo(picture);
      }
      if (sequence < wait.atLeast) {
        host.resync(viewer, 'gap');
        fetch(viewer, wait.atLeast, buffered, true);
        return;
      }
      waits.delete(viewer);
      live[viewer] = 1;
      host.show(viewer, sequence, picture);
    },

    dropped(viewer) {
      waits.delete(viewer);
      live[viewer] = 0;
    },
  };
}
