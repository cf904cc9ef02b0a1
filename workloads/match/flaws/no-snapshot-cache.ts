import type { Flaw } from '../../../stack-api/workload.ts';

export const noSnapshotCache: Flaw = {
  description: 'Every snapshot request goes to the engine, whose work then grows with the audience',
  caughtBy: 'wicket-burst',
  gateway: (sound) => ({
    ...sound,
    snapshots: (origin) => async (topic) => ({ snapshot: await origin(topic), fetched: true }),
  }),
};
