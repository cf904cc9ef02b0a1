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
  /** How many runs at a time two cores can take, if that is more than two. */
  readonly jobs?: number;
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
  'many-matches',
  'slow-viewers',
  'gateway-crash',
  'rolling-deploy',
  'nats-outage',
  'engine-restart',
];

/** The small form of each served workload, with each of its flaws and the figure that must catch it. */
const WORKLOADS: readonly { scenario: string; flags: Flags; flaws: Record<string, string> }[] = [
  {
    scenario: 'counter',
    flags: { viewers: '300', duration: '15s', set: ['target.gateways=2', 'requests.0.rate=50/s'] },
    flaws: { 'push-every-click': 'betweenServersPerInput', 'double-count': 'exactTotal' },
  },
  {
    scenario: 'leaderboard',
    flags: { viewers: '100', duration: '20s', set: ['requests.0.rate=200/s'] },
    flaws: { 'last-score-wins': 'boardEqualsModel', 'replay-revives-cheater': 'boardEqualsModel' },
  },
  {
    scenario: 'feed',
    flags: {
      viewers: '100',
      duration: '14s',
      set: ['target.readers=500', 'requests.0.rate=150/s', 'requests.1.rate=10/s'],
    },
    flaws: { 'push-to-celebrities': 'writesPerPost', 'per-device-dedup': 'noRepeats', 'no-hedge': 'slowPages' },
  },
  {
    scenario: 'playback',
    flags: {
      viewers: '600',
      duration: '12s',
      set: [
        'viewers.online.writes.0.every=10s',
        'viewers.online.writes.1.every=2s',
        'viewers.commuting.link.flap.every=4s',
      ],
    },
    flaws: { 'last-write-wins': 'resumesAskedFor', 'unseeded-shuffle': 'wrongState' },
  },
];

export const PRESETS: Readonly<Record<string, Preset>> = {
  chaos: { seeds: 200, jobs: 5, cases: [clean('random-chaos', SHORT_CHAOS)] },
  flaws: {
    seeds: 10,
    cases: [
      flawed('wicket-burst', 'fetch-then-subscribe', 'wrongState'),
      flawed('wicket-burst', 'no-snapshot-cache', 'snapshots'),
      flawed('wicket-burst', 'stale-snapshot', 'resyncs'),
      flawed('third-umpire', 'edit-in-place', 'wrongState'),
      flawed('slow-viewers', 'unbounded-buffer', 'slowDrops'),
      flawed('many-matches', 'misroute', 'misrouted'),
      flawed('many-matches', 'corrupt-payload', 'corrupted'),
      ...CLEAN_SCENARIOS.map((scenario) => clean(scenario, SMALL)),
      // Its seven faults keep their length, and 20 s would leave no time after them.
      clean('lossy-upstream', { ...SMALL, duration: '28s' }),
      clean('random-chaos', SHORT_CHAOS),
    ],
  },
  workloads: {
    seeds: 10,
    cases: WORKLOADS.flatMap(({ scenario, flags, flaws }) => [
      clean(scenario, flags),
      ...Object.entries(flaws).map(([flaw, figure]) => ({ ...flawed(scenario, flaw, figure), flags })),
    ]),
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
