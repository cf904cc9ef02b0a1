import { z } from 'zod';
import { CHECK_KINDS } from './driver.ts';

export const RESULT_FORMAT_VERSION = 1;

const count = z.number();
/** null where there were no samples, or where this target gives no way to measure it. */
const measured = z.number().nullable();
const time = measured.meta({ unit: 'ms' });
const share = measured.meta({ unit: 'share' });
const size = measured.meta({ unit: 'bytes' });
const byCause = z.record(z.string(), count);

const percentiles = { p50: time, p90: time, p99: time, p999: time, max: time };

/** `floor` is the same figure with the generator's own lag taken off each sample. The truth lies between the two. */
const latency = z.object({ count, ...percentiles, floor: z.object(percentiles) });

const NO_PERCENTILES = { p50: null, p90: null, p99: null, p999: null, max: null };
/** For a time that results of the first release do not have. */
const addedLatency = latency.default({ count: 0, ...NO_PERCENTILES, floor: NO_PERCENTILES });

/** One name of `requests` or `writes`. A failure has a latency too, so percentiles are never of survivors alone. */
const requestFigures = z.object({
  count,
  failed: measured,
  successRate: share,
  latency,
  /** Writes that were looked for, by a read or on the writer's stream, and those that were not found. */
  ownWrites: z.object({ checked: count, missed: measured, seenAfter: latency }),
});

/** A rule has `failed`, a share `share`, and an amount `mean` and `total`. The others are null. */
const checkFigures = z.object({
  kind: z.enum(CHECK_KINDS),
  description: z.string(),
  count,
  failed: measured,
  share,
  mean: measured,
  total: measured,
  predicted: measured,
});

/** What can be said of any set of viewers over any span of the run. */
const figures = z.object({
  viewers: z.object({ planned: count, joined: count, failed: count, peak: count }),
  deliveries: z.object({
    expected: measured,
    delivered: count,
    recovered: measured,
    superseded: measured,
    lost: measured,
    duplicated: measured,
    reordered: measured,
    /** Events of this run that came to a viewer that did not hold their topic. They settle nothing that was owed. */
    misrouted: measured.default(null),
    /** Deliveries in which a value that the run wrote came back changed, or is missing though others have it. */
    corrupted: measured.default(null),
  }),
  deliveryAge: latency,
  joinTime: latency,
  /** As `deliveryAge`, without the lost events. */
  arrivedAge: addedLatency,
  /** Changes of topic, and those whose new subscription was not live within `joinTimeout`. null with no `switchEvery`. */
  switches: z.object({ total: measured, failed: measured }).default({ total: null, failed: null }),
  /** From asking for the new topic until the viewer is live on it. */
  switchTime: addedLatency,
  /** From a disconnect, gap or correction until the viewer is live again. */
  resyncTime: latency,
  resyncs: z.object({ total: count, gap: measured, reconnect: count, correction: count, perViewerMinute: measured }),
  snapshots: z.object({ requests: count, failed: count, originFetches: measured, hitRate: share }),
  slowDrops: measured,
  disconnects: count,
  wrongState: measured,
  /** How often a topic went quiet for longer than `target.maxSilence`, counted for each viewer. */
  silences: measured,
  tags: z.record(z.string(), z.object({ deliveryAge: latency })),
  requests: z.record(z.string(), requestFigures).default({}),
  checks: z.record(z.string(), checkFigures).default({}),
});

const publishing = {
  events: z.object({
    planned: measured,
    accepted: measured,
    refused: measured,
    unknown: measured,
    /** Events that never left the publisher, which are not held against the target. */
    unsent: measured.default(null),
  }),
  publishWait: latency,
};

const verdict = z.enum(['pass', 'fail', 'inconclusive']);

const fault = z.object({
  /** Such as `kill gateway-2`. */
  name: z.string(),
  kind: z.string(),
  plannedAt: count.meta({ unit: 'ms' }),
  beganAt: time,
  endedAt: time,
  /** Why it could not be applied or healed. */
  error: z.string().nullable(),
  viewersTouched: measured,
  /** From its healing until every viewer on a healthy link had the right picture. */
  recoveryTime: time,
  /** Whether viewers resumed, and no delivery that was due during the fault was lost. */
  recovered: z.boolean(),
  /**
   * Whether every viewer was live again and got the events that followed the fault. If not, `recoveryTime` only says
   * how long the run waited. Where it is absent, it equals `recovered`.
   */
  resumed: z.boolean().optional(),
  /** Deliveries that were due during the fault or its recovery, and never came to viewers on a healthy link. */
  lost: measured.default(null),
});

const agent = z.object({
  name: z.string(),
  cores: count,
  memoryBytes: count,
  workers: count,
  /** How far its wall clock was ahead of the controller's. No figure depends on it. */
  wallClockOffset: time,
  /** The same for its monotonic clock, which its workers go by and which is corrected for. */
  monotonicOffset: time,
  /** The quickest ping. */
  roundTrip: time,
  /** The most that its corrected clock can have been off during the run, drift included. */
  clockError: count.meta({ unit: 'ms' }),
  lost: z.boolean(),
});

const timelinePoint = z.object({
  /** The start of the step. */
  at: count,
  /** Viewers connected at its end. */
  viewers: count,
  joins: count,
  failedJoins: count,
  events: count,
  deliveries: count,
  lost: count,
  deliveryAge: z.object({ p50: time, p90: time, p99: time, max: time }),
  /** Deliveries in each of the timeline's `ageBins`, less the trailing zeros. */
  ageCounts: z.array(count),
  joinTimeP99: time,
  resyncs: z.object({ gap: count, reconnect: count, correction: count }),
  snapshots: z.object({ requests: count, hitRate: share }),
  slowDrops: count,
  disconnects: count,
  generatorLag: time,
  /** Received by viewers: all that came on their streams, above TCP and TLS, and the bodies of snapshots. */
  bytes: z.object({ stream: count, snapshots: count }).optional(),
  /** By component, with this machine's workers as `generator` and all others as `agents`. `cpu` is in cores. */
  resources: z.record(z.string(), z.object({ cpu: count, memoryBytes: count })),
});

/** The figures that budgets can name. */
export const measurementsSchema = figures.extend({
  ...publishing,
  groups: z.record(z.string(), figures),
  /** By the name of a gateway, or by the host and port of each URL of the target. */
  gateways: z.record(z.string(), figures),
  /** The scenario's own, and with faults `before`, `during` and `after`. An event counts where it was due. */
  windows: z.record(z.string(), figures.extend(publishing)),
  /** Outside faults and their recovery, and leaving out groups with a `link`. */
  undisturbed: figures.extend({
    ...publishing,
    groups: z.record(z.string(), z.object({ disconnects: count, resyncs: z.object({ gap: measured }) })),
  }),
  faults: z.array(fault),
  /** The slowest of the faults' recoveries. */
  recoveryTime: time,
  /** Messages that were not events of this run, and so were passed over. */
  chatter: count,
  /** For each key of the body that came back changed or missing, in how many deliveries. */
  corruptedKeys: byCause.default({}),
  /** The bundled system's own figures. */
  system: z.object({
    peakUnreadBytes: size,
    foldDivergences: measured,
    /** Events that the engine acknowledged and are not in its log at that sequence, or are in it a second time. */
    logMismatches: measured,
    /** Components that exited when no fault told them to. */
    crashes: measured,
  }),
  /** What the system sent for its inputs: messages between its servers, and events to viewers. */
  amplification: z
    .object({
      inputs: measured,
      betweenServers: measured,
      toViewers: measured,
      inputsPerSecond: measured,
      betweenServersPerSecond: measured,
      toViewersPerSecond: measured,
      betweenServersPerInput: measured,
      toViewersPerInput: measured,
    })
    .nullable()
    .default(null),
  httpLoad: z
    .object({
      requests: count,
      perSecond: count,
      errors: count,
      originFetches: measured,
      hitRate: share,
      latency: z.object({ count, ...percentiles }),
    })
    .nullable(),
  generator: z.object({
    lag: latency,
    cpuSeconds: count,
    peakMemoryBytes: count.meta({ unit: 'bytes' }),
    /** It fell further behind than the scenario's `generator.maxLag`. */
    saturated: z.boolean(),
    workers: count,
    /** How far a clock that stamps events is known to be from the one that reads them. */
    clockError: count.meta({ unit: 'ms' }),
    /** The longest that an event waited in the publisher's own queue, leaving out the time behind a target's stall. */
    publishQueue: time.default(null),
    /** Each way in which the planned load was not offered or not observed, with what to do about it. */
    problems: z.array(z.string()),
  }),
});

/** `kind` is any string, so that a result with a kind from a later release still opens. */
const statedDoubt = z.object({ kind: z.string(), text: z.string() });

export const resultSchema = z.object({
  formatVersion: z.literal(RESULT_FORMAT_VERSION),
  mode: z.enum(['measured', 'modelled']),
  verdict,
  reasons: z.array(z.string()),
  /** Those of `reasons` that are not the target's failures, each with its cause. Older results have none. */
  doubts: z.array(statedDoubt).default([]),
  notChecked: z.array(z.string()),
  budgets: z.array(
    z.object({
      rule: z.string(),
      value: measured,
      /** null where it was not checked. */
      verdict: verdict.nullable(),
      /** Whether it applied because the scenario set none on this figure. */
      byDefault: z.boolean(),
    }),
  ),
  ...measurementsSchema.shape,
  causes: z.object({
    connectFailures: byCause,
    disconnects: byCause,
    snapshotFailures: byCause,
    publishFailures: byCause,
    requestFailures: byCause.default({}),
  }),
  /** A few of the viewers that missed events or ended wrong. `missed` holds inclusive ranges of sequences. */
  examples: z.array(
    z.object({
      viewer: count,
      group: z.string(),
      gateway: z.string(),
      topic: z.string(),
      missed: z.array(z.tuple([count, count])),
      wrongState: z.boolean(),
    }),
  ),
  /** The workload's fold of the first topic's log. */
  finalState: z.unknown(),
  timeline: z.object({
    step: count,
    /** The upper edge of each bin of `ageCounts`, in ms. The last bin also holds all that is older. */
    ageBins: z.array(count),
    points: z.array(timelinePoint),
    /** Tagged events, such as wickets. */
    marks: z.array(z.object({ at: count, tag: z.string() })),
  }),
  /** Compressed HdrHistograms in base64, by the path of their figure. A value of 1 is `unit` ms. */
  histograms: z.object({ unit: count, encoded: z.record(z.string(), z.string()) }),
  run: z.object({
    id: z.string(),
    startedAt: z.string(),
    /** With the drain. */
    elapsed: count,
    interrupted: z.boolean(),
    flaw: z.string().nullable(),
    /** The audience that the bundled workload is designed for. */
    designViewers: measured,
    /** For a modelled run: what the model stood for, and how far that is from its calibration. */
    model: z.array(z.string()).optional(),
    /** From `--profile`. The file's name is relative to the result. */
    profile: z.object({ tool: z.string(), component: z.string(), file: z.string() }).nullable(),
  }),
  /** As it ran, less its secrets. Times are in ms, sizes in bytes and rates per second. */
  scenario: z.looseObject({ name: z.string(), seed: count, duration: count, budgets: z.array(z.string()) }),
  machine: z.object({
    platform: z.string(),
    arch: z.string(),
    cpu: z.string(),
    cores: count,
    memoryBytes: count,
    openFiles: count,
  }),
  /** Empty where the workers ran on `machine`. */
  agents: z.array(agent).default([]),
  /** `grandstand` and `node`, and for the bundled system `nats` and `uWebSockets`. */
  versions: z.record(z.string(), z.string()),
});

export type Result = z.infer<typeof resultSchema>;
export type Measurements = z.infer<typeof measurementsSchema>;
export type Figures = z.infer<typeof figures>;
export type Latency = z.infer<typeof latency>;
export type RequestFigures = z.infer<typeof requestFigures>;
export type CheckFigures = z.infer<typeof checkFigures>;
export type Verdict = z.infer<typeof verdict>;
export type StatedDoubt = z.infer<typeof statedDoubt>;
export type FaultRecord = z.infer<typeof fault>;
export type AgentRecord = z.infer<typeof agent>;
export type TimelinePoint = z.infer<typeof timelinePoint>;
export type Judgement = Pick<Result, 'verdict' | 'reasons' | 'doubts' | 'notChecked' | 'budgets'>;
/** A result before it is judged. */
export type Observation = Omit<Result, keyof Judgement>;
