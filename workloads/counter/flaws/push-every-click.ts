import type { Flaw } from '../../../stack-api/workload.ts';
import type { CounterDesign } from '../design.ts';

export const pushEveryClick: Flaw<CounterDesign> = {
  description: 'Each click is sent to every viewer, in place of one total a second',
  caughtBy: 'counter',
  design: (sound) => ({
    ...sound,
    pushes: (before, after) => Array.from({ length: after - before }, (_, click) => before + click + 1),
  }),
};
