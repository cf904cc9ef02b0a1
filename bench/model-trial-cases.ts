/** The scenarios of the model trial. None has a budget, since only its figures are wanted. */

export interface ModelCase {
  readonly name: string;
  readonly title: string;
  readonly seconds: number;
  readonly scenario: (scale: number) => object;
}

interface Shape {
  readonly gateways?: number;
  readonly publish?: object;
  readonly viewers: readonly { readonly count: number; readonly [key: string]: unknown }[];
  readonly faults?: readonly object[];
}

function modelCase(name: string, title: string, seconds: number, shape: Shape): ModelCase {
  const { gateways = 1, publish, viewers, faults } = shape;
  const scenario = (scale: number): object => ({
    name,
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

/** The model is fitted to none of these. The largest comes first, so that it is not the one to run out of time. */
export const CASES: readonly ModelCase[] = [
  modelCase('100k', '100,000 viewers on 8 gateways, an event every 2 s', 62, {
    gateways: 8,
    publish: { rate: '1/2s' },
    viewers: [crowd(100_000, 50)],
  }),
  modelCase('eight-gateways', '20,000 viewers on 8 gateways', 15, { gateways: 8, viewers: [crowd(20_000, 9)] }),
  modelCase('kill', '12,000 viewers, one of 2 gateways killed', 18, {
    gateways: 2,
    viewers: [{ ...crowd(12_000, 6), reconnect: { base: '3s', max: '3s' } }],
    faults: [{ at: '9500ms', kill: 'gateway', for: '4s' }],
  }),
  modelCase('2kb', '10,000 viewers, 2 KB events', 12, { publish: { size: '2KB' }, viewers: [crowd(10_000, 5)] }),
  modelCase('14kb', '6,000 viewers, 14 KB events', 11, { publish: { size: '14KB' }, viewers: [crowd(6000, 4)] }),
  modelCase('18k', '18,000 viewers on one gateway', 16, { viewers: [crowd(18_000, 9)] }),
  modelCase('burst', '6,000 viewers, and 9,000 more after a wicket', 16, {
    publish: { cues: [{ at: '6s', event: 'wicket' }] },
    viewers: [crowd(6000, 4), { ...crowd(9000, 6), after: 'wicket', shape: 'burst' }],
  }),
  modelCase('50k', '50,000 viewers on 4 gateways', 30, { gateways: 4, viewers: [crowd(50_000, 24)] }),
  modelCase('correction', '12,000 viewers, and a correction', 14, {
    publish: {
      cues: [
        { at: '7s', event: 'wicket' },
        { at: '10s', event: 'reversal' },
      ],
    },
    viewers: [crowd(12_000, 6)],
  }),
  modelCase('fast-feed', '8,000 viewers, 5 events a second', 11, {
    publish: { rate: '5/s' },
    viewers: [crowd(8000, 5)],
  }),
];
