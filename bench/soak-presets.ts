import type { Verdict } from '../contract/result.ts';

/** The flags of `grandstand run` that a soak passes on. */
export interface Flags {
  readonly viewers?: string;
  readonly duration?: string;
  readonly set?: string[];
}

/** A scenario with its flags, and what should come of it on every seed. */
export interface SoakCase {
  readonly scenario: string;
  readonly flaw?: string | undefined;
  readonly flags: Flags;
  readonly verdict: Verdict;
  /** Part of the path of a figure whose budget must have that verdict. */
  readonly figure?: string | undefined;
}

export interface Preset {
  readonly seeds: number;
  readonly cases: readonly SoakCase[];
}

const SMALL: Flags = { viewers: '500', duration: '20s' };
const SHORT_CHAOS: Flags = { viewers: '500', duration: '12s', set: ['chaos.faults=3'] };
const onCluster = (...set: string[]): Flags => ({ viewers: '500', set: ['target.natsServers=3', ...set] });
const ONE_NODE_AT_A_TIME = [1, 2, 3].map((which) => `{at: ${10 * which - 4}s, kill: nats, which: ${which}, for: 4s}`);

const clean = (scenario: string, flags: Flags): SoakCase => ({ scenario, flags, verdict: 'pass' });
const flawed = (scenario: string, flaw: string, figure: string): SoakCase => ({
  scenario,
  flaw,
  flags: SMALL,
  verdict: 'fail',
  figure,
});

const CLEAN_SCENARIOS = [
  'steady',
  'wicket-burst',
  'third-umpire',
  'slow-viewers',
  'gateway-crash',
  'rolling-deploy',
  'nats-outage',
  'engine-restart',
];

export const PRESETS: Readonly<Record<string, Preset>> = {
  chaos: { seeds: 50, cases: [clean('random-chaos', SHORT_CHAOS)] },
  flaws: {
    seeds: 10,
    cases: [
      flawed('wicket-burst', 'fetch-then-subscribe', 'wrongState'),
      flawed('wicket-burst', 'no-snapshot-cache', 'snapshots'),
      flawed('wicket-burst', 'stale-snapshot', 'resyncs'),
      flawed('third-umpire', 'edit-in-place', 'wrongState'),
      flawed('slow-viewers', 'unbounded-buffer', 'slowDrops'),
      ...CLEAN_SCENARIOS.map((scenario) => clean(scenario, SMALL)),
      // Its seven faults keep their length, and 20 s would leave no time after them.
      clean('lossy-upstream', { ...SMALL, duration: '28s' }),
      clean('random-chaos', SHORT_CHAOS),
    ],
  },
  cluster: {
    seeds: 5,
    cases: [
      clean('nats-outage', onCluster()),
      clean('nats-outage', onCluster(`faults=[${ONE_NODE_AT_A_TIME.join(', ')}]`)),
      clean('random-chaos', onCluster()),
    ],
  },
};
