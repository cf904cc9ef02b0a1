import type { Flaw } from '../../../contract/workload.ts';

export const fetchThenSubscribe: Flaw = {
  description: 'Viewers fetch the snapshot, then subscribe, and check no sequence, so they miss what falls between',
  caughtBy: 'wicket-burst',
  sync: (host) => ({
    begin: (viewer) => host.fetchSnapshot(viewer, 0),
    snapshot(viewer, { sequence, picture }): void {
      host.show(viewer, sequence, picture);
      host.connect(viewer);
    },
    event: (viewer, event) => host.show(viewer, event.sequence, event.applyTo(host.picture(viewer))),
    subscribed(): void {
      // Ignoring the head is the flaw: it would show the gap.
    },
    dropped(): void {
      // Nothing is buffered, so there is nothing to forget.
    },
  }),
};
