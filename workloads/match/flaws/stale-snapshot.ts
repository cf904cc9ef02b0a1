import type { Flaw, SnapshotSource } from '../../../stack-api/workload.ts';

export const staleSnapshot: Flaw = {
  description: 'The cache ignores the sequence that a viewer needs, and sends it round a resync loop',
  caughtBy: 'wicket-burst',
  gateway: (sound) => ({
    ...sound,
    snapshots(origin): SnapshotSource {
      const cache = sound.snapshots(origin);
      return (topic) => cache(topic, 0);
    },
  }),
};
