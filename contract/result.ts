import { z } from 'zod';
import { CHECK_KINDS } from './driver.ts';
import { exampleSchema, spanSchema, topicsSchema } from './evidence-schema.ts';
import { shapeBelow, shapeOf, time } from './figure-schema.ts';
import { FIGURES, PUBLISH_FIGURES, TLS_FIGURES, UNDISTURBED_GROUP_FIGURES, VIEWER_FIGURES } from './figures.ts';

export const RESULT_FORMAT_VERSION = 1;

const count = z.number();
/** null where there were no samples, or where this target gives no way to measure it. */
const measured = z.number().nullable();
const share = measured.meta({ unit: 'share' });
const byCause = z.record(z.string(), count);

const requestFigures = z.object(shapeBelow('requests.*'));
const componentFigures = z.object(shapeBelow('components.*'));
const checkFigures = z.object({ kind: z.enum(CHECK_KINDS), description: z.string(), ...shapeBelow('checks.*') });

/** What can be said of any set of viewers over any span of the run. */
const figures = z.object({
  ...shapeOf(VIEWER_FIGURES),
  tags: z.record(z.string(), z.object(shapeBelow('tags.*'))),
  requests: z.record(z.string(), requestFigures).default({}),
  checks: z.record(z.string(), checkFigures).default({}),
});
const figuresWithPublishing = figures.extend(shapeOf(PUBLISH_FIGURES));

const verdict = z.enum(['pass', 'fail', 'inconclusive']);

const fault = z.object({
  /** Such as `kill gateway-2`. */
  name: z.string(),
  kind: z.string(),
  ...shapeBelow('faults.*'),
  /** Why it could not be applied or healed. */
  error: z.string().nullable(),
  /** Whether viewers resumed, and no delivery that was due during the fault was lost. */
  recovered: z.boolean(),
  /**
   * Whether every viewer was live again and got the events that followed the fault. If not, `recoveryTime` only says
   * how long the run waited. Where it is absent, it equals `recovered`.
   */
  resumed: z.boolean().optional(),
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
  /** In a run with several groups, for those that were owed an event. */
  worstAgeByGroup: z.record(z.string(), count).optional(),
  /** Deliveries in each of the timeline's `ageBins`, less the trailing zeros. */
  ageCounts: z.array(count),
  joinTimeP99: time,
  resyncs: z.object({ gap: count, reconnect: count, correction: count }),
  snapshots: z.object({ requests: count, hitRate: share }),
  slowDrops: count,
  disconnects: count,
  generatorLag: time,
  /** The requests and writes that were due in the step, by name. */
  requests: z.record(z.string(), z.object({ count, failed: count, p99: time })).optional(),
  /** Received by viewers: all that came on their streams, above TCP and TLS, and the bodies of snapshots. */
  bytes: z.object({ stream: count, snapshots: count }).optional(),
  /** By component, with this machine's workers as `generator` and all others as `agents`. `cpu` is in cores. */
  resources: z.record(z.string(), z.object({ cpu: count, memoryBytes: count })),
});

/** The figures that budgets can name. */
export const measurementsSchema = figuresWithPublishing.extend({
  groups: z.record(z.string(), figures),
  /** By the name of a gateway, or by the host and port of each URL of the target. */
  gateways: z.record(z.string(), figures),
  /** Each address of a URL whose name has several, such as `live.test (10.0.0.2)`. `gateways` has them together. */
  addresses: z.record(z.string(), figures).default({}),
  /** The addresses that got no viewers, and why. */
  addressesLeftOut: z.array(z.string()).default([]),
  /** The scenario's own, and with faults `before`, `during` and `after`. An event counts where it was due. */
  windows: z.record(z.string(), figuresWithPublishing),
  /** Outside faults and their recovery, and leaving out groups with a `link`. */
  undisturbed: figuresWithPublishing.extend({
    groups: z.record(z.string(), z.object(shapeOf(UNDISTURBED_GROUP_FIGURES))),
  }),
  faults: z.array(fault),
  ...shapeOf({ failoverTime: FIGURES.failoverTime, recoveryTime: FIGURES.recoveryTime, chatter: FIGURES.chatter }),
  ...shapeOf({ ...TLS_FIGURES, unreachableGateways: FIGURES.unreachableGateways }),
  /** Whether no event could have gone to a wrong topic's viewers, since there was no other topic. */
  hasOneTopic: z.boolean().optional(),
  /** How many messages could not be read, by the reason and a sample. */
  unreadable: byCause.default({}),
  /** For each key of the body that came back changed or missing, in how many deliveries. */
  corruptedKeys: byCause.default({}),
  /** The CPU and memory of each of the target's components that was read. */
  components: z.record(z.string(), componentFigures).default({}),
  /** Each component that ended when no fault told it to. It is left out if there was none. */
  crashes: z
    .array(z.object({ component: z.string(), how: z.string(), at: z.number().meta({ unit: 'ms' }) }))
    .optional(),
  /** What the target reports of itself. */
  system: z.object(shapeBelow('system')),
  /** What the system sent for its inputs: messages between its servers, and events to viewers. */
  amplification: z.object(shapeBelow('amplification')).nullable().default(null),
  httpLoad: z.object(shapeBelow('httpLoad')).nullable(),
  generator: z.object({
    ...shapeBelow('generator'),
    /** It fell further behind than the scenario's `generator.maxLag`. */
    saturated: z.boolean(),
    /** The socket layer that the workers used. It is null in a modelled run, and in older results. */
    sockets: z.enum(['epoll', 'portable', 'mixed']).nullable().default(null),
    /** Why a worker on Linux could not use the epoll layer. */
    socketsNote: z.string().nullable().default(null),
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
    /** Why messages that could be read were not taken for events. */
    passedOver: byCause.default({}),
    /** A key that came back changed, with the value that was written and the one that came. */
    corruptions: byCause.default({}),
    /** The first few breaches of each rule that an audit explained, each after the rule's name. */
    breaches: byCause.default({}),
  }),
  /** The subscriptions that were wronged, up to a limit. */
  examples: z.array(exampleSchema),
  /** null in a run with one topic, and in a modelled one. */
  topics: topicsSchema.nullable().default(null),
  /** By the path of a figure: from the first to the last of a count of troubles, or when a latency's worst sample began. */
  moments: z.record(z.string(), spanSchema).default({}),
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
    /** How long the run took, including the drain. */
    elapsed: count,
    interrupted: z.boolean(),
    flaw: z.string().nullable(),
    /** The audience that the workload is designed for. */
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
  /** Of `grandstand` and `node`, and of any parts that the target names. */
  versions: z.record(z.string(), z.string()),
});

export type Result = z.infer<typeof resultSchema>;
export type Measurements = z.infer<typeof measurementsSchema>;
export type Figures = z.infer<typeof figures>;
export type Latency = Figures['deliveryAge'];
export type RequestFigures = z.infer<typeof requestFigures>;
export type CheckFigures = z.infer<typeof checkFigures>;
export type ComponentFigures = z.infer<typeof componentFigures>;
export type Verdict = z.infer<typeof verdict>;
export type StatedDoubt = z.infer<typeof statedDoubt>;
export type FaultRecord = z.infer<typeof fault>;
export type AgentRecord = z.infer<typeof agent>;
export type TimelinePoint = z.infer<typeof timelinePoint>;
export type Judgement = Pick<Result, 'verdict' | 'reasons' | 'doubts' | 'notChecked' | 'budgets'>;
