import type { Flaw } from '../../../stack-api/workload.ts';

export const fetchThenSubscribe: Flaw = {
  description: 'Viewers fetch the snapshot, then subscribe, and check no sequence, so they miss what falls between',
  caughtBy: 'wicket-burst',
  sync: (host) => ({
    begin: (subscription) => host.fetchSnapshot(subscription, 0),
    snapshot(subscription, { sequence, picture }): void {
      host.show(subscription, sequence, picture);
      host.connect(subscription);
    },
    event: (subscription, event) => host.show(subscription, event.sequence, event.applyTo(host.picture(subscription))),
    subscribed(): void {
      // Ignoring the head is the flaw: it would show the gap.
    },
    dropped(): void {
      // Nothing is buffered, so there is nothing to forget.
    },
  }),
};
