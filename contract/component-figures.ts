/** The figures of each component whose CPU and memory are read. A `*` stands for its name. */

import { declarer } from './figure-declaration.ts';

const count = declarer('number', 'count');
const cores = declarer('nullable', 'count');
const bytes = declarer('nullable', 'bytes');

const READ = {
  atEnd: 'settled',
  whyNull: 'the component was never read in the load. It needs run, pid or metrics, and a run of a few seconds',
} as const;

export const COMPONENT_FIGURES = {
  'components.*.cpu': cores('Mean CPU cores of *', 'The mean of the cores that it kept busy during the load.', {
    ...READ,
    metric: 'component_mean_cpu_cores',
  }),
  'components.*.peakCpu': cores('Peak CPU cores of *', 'The cores that it kept busy in its busiest second.', {
    ...READ,
    metric: 'component_peak_cpu_cores',
  }),
  'components.*.memory': bytes('Peak memory of *', 'The most resident memory that its processes held together.', {
    ...READ,
    metric: 'component_peak_memory_bytes',
  }),
  'components.*.memoryGrowth': bytes(
    'Memory growth of *',
    'How much its memory rose while it was warm and the audience was steady, added up over restarts.',
    {
      atEnd: 'settled',
      whyNull:
        'the component was not read for long enough with a steady audience. Let the run go on for 30 s or more after the last viewer has joined, with no restart',
      metric: 'component_memory_growth_bytes',
    },
  ),
  'components.*.steadyTime': declarer('number', 'ms')(
    'Steady time of *',
    'The time over which its memory growth was measured.',
    { atEnd: 'settled', worse: 'neither' },
  ),
  'components.*.steadyShare': declarer('nullable', 'share')(
    'Steady share of *',
    'The steady time, as a share of the load that followed the joins and the first warm-up.',
    { atEnd: 'settled', worse: 'neither' },
  ),
  'components.*.restarts': count('Restarts of *', 'Times that it, or a lasting child of it, was replaced or ended.', {
    ...READ,
    metric: 'component_restarts_total',
  }),
  'components.*.samples': count('Readings of *', 'Readings of its CPU and memory during the load.', {
    atEnd: 'settled',
    worse: 'neither',
  }),
  'components.*.missedSamples': count('Missed readings of *', 'Readings that failed during the load, outside faults.', {
    atEnd: 'settled',
    metric: 'component_missed_samples_total',
  }),
};
