import type { Flaw } from '../../../stack-api/workload.ts';
import type { CounterDesign } from '../design.ts';

export const doubleCount: Flaw<CounterDesign> = {
  description: 'The aggregator trusts the log to deliver once, so after a crash it counts redelivered batches again',
  caughtBy: 'counter',
  design: (sound) => ({ ...sound, count: (counts, entries) => sound.count({ ...counts, through: 0 }, entries) }),
};
