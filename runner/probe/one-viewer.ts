import type { RequestLoad, WriteLoad } from '../../contract/load-schema.ts';
import type { Scenario } from '../../contract/scenario.ts';

export interface ProbeLimits {
  /** How many events to publish on each topic, or to write, or else to wait for. */
  readonly events: number;
  /** The longest wait for each thing: the subscription, the snapshot, and the events. */
  readonly timeoutMs: number;
}

/** What a probe may do to the target, beside publishing. */
export interface ProbeLoad {
  readonly requests: readonly RequestLoad[];
  /** Whether this write of the scenario's is made. */
  makes(write: WriteLoad): boolean;
  /** Whether the target publishes by itself and has no log, so that the run can only watch. */
  readonly isWatched: boolean;
}

export const PUBLISH_EVERY_MS = 200;
/** A viewer writes no faster than the scenario's do, since a server may limit that, unless they are slower than this. */
const SLOWEST_WRITES_MS = 1000;
/** A watched stream has no last event, so its drain would only ever end by running out. */
const WATCHED_DRAIN_MS = 500;
/** A probe offers no load, so a busy machine is no reason to doubt it. */
const MAX_LAG_MS = 60_000;

/**
 * The scenario with one viewer, and with nothing that would break or load the target. Its duration is only an upper
 * limit, since the probe ends the run.
 */
export function forOneViewer<S extends Scenario>(scenario: S, load: ProbeLoad, { events, timeoutMs }: ProbeLimits): S {
  const { viewers, target } = scenario;
  const made = viewers.flatMap(({ writes = [] }) => writes.filter(load.makes));
  const writes = made.filter(({ name }, index) => made.findIndex((other) => other.name === name) === index);
  const every = Math.max(PUBLISH_EVERY_MS, Math.min(SLOWEST_WRITES_MS, ...writes.map((write) => write.every)));
  const widest = viewers.reduce((most, group) => ((group.topics ?? 1) > (most.topics ?? 1) ? group : most));
  const { name, topics: held = 1 } = viewers.find((group) => group.writes?.some(load.makes)) ?? widest;
  // An author that is not sent its own events needs another viewer to see them.
  const count = writes.length > 0 && 'echo' in target && target.echo === false ? 2 : 1;
  // Events on a topic that nobody holds show a server that sends everything to everyone.
  const unheld = count === 1 && !load.isWatched && load.requests.length + writes.length === 0 ? 1 : 0;
  const throughout = { at: 0, until: undefined };
  const viewer = { name, count, at: 0, over: 0, shape: 'ramp', topics: held, reconnect: false };
  return {
    ...scenario,
    duration: Math.max(scenario.duration, 3 * timeoutMs + (events + 2) * SLOWEST_WRITES_MS),
    drain: Math.min(scenario.drain, timeoutMs, load.isWatched ? WATCHED_DRAIN_MS : Infinity),
    topics: { ...scenario.topics, count: Math.min(scenario.topics.count, held + unheld), spread: 'even' },
    viewers: [{ ...viewer, writes: writes.map((write) => ({ ...write, ...throughout, every })) }],
    requests: load.requests.map((request) => ({ ...request, ...throughout, rate: 1000 / PUBLISH_EVERY_MS })),
    faults: [],
    httpLoad: undefined,
    windows: {},
    budgets: [],
    generator: { ...scenario.generator, workers: 1, maxLag: MAX_LAG_MS },
  };
}
