/** The scenarios of the model trial. None has a budget, since only its figures are wanted. */

export interface ModelCase {
  readonly name: string;
  readonly title: string;
  readonly seconds: number;
  readonly scenario: (scale: number) => object;
}

interface Shape {
  readonly seed?: number;
  readonly gateways?: number;
  readonly publish?: object;
  readonly viewers: readonly { readonly count: number; readonly [key: string]: unknown }[];
  readonly faults?: readonly object[];
}

function modelCase(name: string, title: string, seconds: number, shape: Shape): ModelCase {
  const { seed, gateways = 1, publish, viewers, faults } = shape;
  const scenario = (scale: number): object => ({
    name,
    seed,
    duration: `${seconds}s`,
    target: { stack: 'match', gateways },
    publish: { rate: '1/s', ...publish },
    viewers: viewers.map((group, index) => ({
      name: `group${index + 1}`,
      ...group,
      count: Math.ceil(group.count * scale),
    })),
    faults,
    generator: { maxLag: '30s' },
  });
  return { name, title, seconds, scenario };
}

const crowd = (count: number, seconds: number): Shape['viewers'][number] => ({ count, over: `${seconds}s` });

export const CALIBRATION_VIEWERS = 10_000;

export const CALIBRATION: ModelCase = modelCase('calibration', 'Calibration', 10, {
  viewers: [crowd(CALIBRATION_VIEWERS, 4)],
});

/**
 * The model was neither fitted to these nor developed on them. A change that is made to meet them needs new ones. The
 * largest comes first, so that it is not the one to run out of time.
 */
export const CASES: readonly ModelCase[] = [
  modelCase('104k', '104,000 viewers on 8 gateways, an event every 2.5 s', 62, {
    seed: 11,
    gateways: 8,
    publish: { rate: '2/5s' },
    viewers: [crowd(104_000, 52)],
  }),
  modelCase('40k', '40,000 viewers on 3 gateways, 700 B events', 26, {
    seed: 12,
    gateways: 3,
    publish: { size: '700B' },
    viewers: [crowd(40_000, 19)],
  }),
  modelCase('26k', '26,000 viewers on 8 gateways, 3 events in 4 s', 19, {
    seed: 13,
    gateways: 8,
    publish: { rate: '3/4s' },
    viewers: [crowd(26_000, 12)],
  }),
  modelCase('15k-kill', '15,000 viewers, one of 3 gateways killed', 20, {
    seed: 14,
    gateways: 3,
    viewers: [{ ...crowd(15_000, 8), reconnect: { base: '2500ms', max: '4s' } }],
    faults: [{ at: '11300ms', kill: 'gateway', for: '5s' }],
  }),
  modelCase('16k', '16,000 viewers on one gateway, 3 events in 2 s', 15, {
    seed: 15,
    publish: { rate: '3/2s' },
    viewers: [crowd(16_000, 9)],
  }),
  modelCase('13k-poisson', '13,000 viewers who arrive at random, 1 KB events', 14, {
    seed: 16,
    publish: { size: '1KB' },
    viewers: [{ ...crowd(13_000, 7), shape: 'poisson' }],
  }),
  modelCase('9k-4kb', '9,000 viewers, 4 KB events', 12, {
    seed: 17,
    publish: { size: '4KB' },
    viewers: [crowd(9000, 5)],
  }),
  modelCase('7k-11kb', '7,000 viewers, two 11 KB events a second', 11, {
    seed: 18,
    publish: { size: '11KB', rate: '2/s' },
    viewers: [crowd(7000, 5)],
  }),
  modelCase('11k-burst', '5,000 viewers, and 11,000 more after a wicket', 17, {
    seed: 19,
    publish: { cues: [{ at: '5s', event: 'wicket' }] },
    viewers: [crowd(5000, 3), { ...crowd(11_000, 8), after: 'wicket', shape: 'burst' }],
  }),
  modelCase('14k-correction', '14,000 viewers, and a correction', 15, {
    seed: 20,
    publish: {
      cues: [
        { at: '9s', event: 'wicket' },
        { at: '11s', event: 'reversal' },
      ],
    },
    viewers: [crowd(14_000, 7)],
  }),
  modelCase('11k-fast', '11,000 viewers, 4 events a second', 11, {
    seed: 21,
    publish: { rate: '4/s' },
    viewers: [crowd(11_000, 6)],
  }),
];
