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
  modelCase('110k', '110,000 viewers on 8 gateways, an event every 3 s', 62, {
    seed: 31,
    gateways: 8,
    publish: { rate: '1/3s' },
    viewers: [crowd(110_000, 48)],
  }),
  modelCase('45k', '45,000 viewers on 5 gateways, 500 B events', 27, {
    seed: 32,
    gateways: 5,
    publish: { size: '500B' },
    viewers: [crowd(45_000, 20)],
  }),
  modelCase('24k', '24,000 viewers on 8 gateways', 18, {
    seed: 33,
    gateways: 8,
    viewers: [crowd(24_000, 10)],
  }),
  modelCase('14k-kill', '14,000 viewers, one of 4 gateways killed', 20, {
    seed: 34,
    gateways: 4,
    viewers: [{ ...crowd(14_000, 7), reconnect: { base: '2s', max: '5s' } }],
    faults: [{ at: '10600ms', kill: 'gateway', for: '5s' }],
  }),
  modelCase('17k', '17,000 viewers on one gateway, 2 events a second', 15, {
    seed: 35,
    publish: { rate: '2/s' },
    viewers: [crowd(17_000, 8)],
  }),
  modelCase('11k-poisson', '11,000 viewers who arrive at random, 1.5 KB events', 14, {
    seed: 36,
    publish: { size: '1500B' },
    viewers: [{ ...crowd(11_000, 6), shape: 'poisson' }],
  }),
  modelCase('12k-3kb', '12,000 viewers, 3 KB events', 13, {
    seed: 37,
    publish: { size: '3KB' },
    viewers: [crowd(12_000, 6)],
  }),
  modelCase('8k-12kb', '8,000 viewers, 12 KB events', 12, {
    seed: 38,
    publish: { size: '12KB' },
    viewers: [crowd(8000, 5)],
  }),
  modelCase('10k-burst', '7,000 viewers, and 10,000 more after a wicket', 17, {
    seed: 39,
    publish: { cues: [{ at: '6s', event: 'wicket' }] },
    viewers: [crowd(7000, 4), { ...crowd(10_000, 7), after: 'wicket', shape: 'burst' }],
  }),
  modelCase('13k-correction', '13,000 viewers, and a correction', 15, {
    seed: 40,
    publish: {
      cues: [
        { at: '8s', event: 'wicket' },
        { at: '10s', event: 'reversal' },
      ],
    },
    viewers: [crowd(13_000, 6)],
  }),
  modelCase('9k-fast', '9,000 viewers, 3 events a second', 11, {
    seed: 41,
    publish: { rate: '3/s' },
    viewers: [crowd(9000, 5)],
  }),
];
