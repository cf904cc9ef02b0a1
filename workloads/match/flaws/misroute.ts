import type { Flaw } from '../../../stack-api/workload.ts';

const ONE_IN = 5;

export const misroute: Flaw = {
  description: 'Every fifth event also goes to the viewers of another match',
  caughtBy: 'many-matches',
  gateway: (sound) => ({
    ...sound,
    fanOut(topic, events, audiences): void {
      sound.fanOut(topic, events, audiences);
      const leaked = events.filter(({ sequence }) => sequence % ONE_IN === 0);
      if (leaked.length === 0) return;
      const other = [...audiences.topics()].find((name) => name !== topic);
      if (other !== undefined) audiences.send(other, leaked);
    },
  }),
};
