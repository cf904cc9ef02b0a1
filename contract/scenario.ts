import { z } from 'zod';
import { amplificationSchema } from './amplification-schema.ts';
import type { Auditor, DriverFactory } from './driver.ts';
import { chaosSchema, faultSchema } from './fault-schema.ts';
import { checksSchema, pathName, requestLoadSchema, writeLoadSchema } from './load-schema.ts';
import {
  bytes,
  bytesPerSecond,
  count,
  perSecond,
  positiveTimeMs,
  share,
  timeMs,
  wholeNumber,
} from './quantity-schemas.ts';
import {
  authSchema,
  code,
  fieldPath,
  headers,
  messageText,
  ownTargetSchema,
  stackTargetSchema,
  tlsSchema,
} from './target-schema.ts';

const span = z.strictObject({ at: timeMs, for: positiveTimeMs });

const link = z.strictObject({
  /** Stops reading its socket. */
  stall: span.optional(),
  bandwidth: bytesPerSecond.optional(),
  latency: timeMs.optional(),
  jitter: timeMs.optional(),
  /** Drops its connection `every` so often, and stays away `for` so long. */
  flap: z.strictObject({ at: timeMs.default(0), every: positiveTimeMs, for: timeMs.default(0) }).optional(),
  /** Neither reads, writes nor closes; afterwards it abandons the socket and connects again. */
  silent: span.optional(),
});

const backoff = z.strictObject({
  base: positiveTimeMs.default(500),
  max: positiveTimeMs.default(10_000),
  jitter: share.default(1),
});

const group = z.strictObject({
  name: pathName,
  count,
  at: timeMs.default(0),
  over: timeMs.default(0),
  shape: z.enum(['ramp', 'burst', 'poisson']).default('ramp'),
  /** A tag such as `wicket`. The group is shared out among the events with that tag, and `at` counts from each. */
  after: z.string().optional(),
  /** Each viewer leaves after this long. */
  stay: positiveTimeMs.optional(),
  /** The mean stay of a viewer that is replaced by a new one when it leaves. */
  churn: positiveTimeMs.optional(),
  /** How many topics each viewer holds at once. One when left out. */
  topics: count.optional(),
  /** Each viewer swaps one of its topics for another this often. */
  switchEvery: positiveTimeMs.optional(),
  reconnect: z.union([z.literal(false), backoff]).prefault({}),
  link: link.optional(),
  writes: z.array(writeLoadSchema).optional(),
});

const topics = z.strictObject({
  count: count.default(1),
  /** `{{index}}` counts from 1. */
  name: z.string().default('topic-{{index}}'),
  spread: z.enum(['even', 'zipf']).default('even'),
  exponent: z.number().positive().default(1),
  /** Only the newest value counts, so a skipped event is superseded and not lost. */
  latestOnly: z.boolean().default(false),
  /** The target numbers the events of all its topics from one counter, so a number that no viewer saw is no loss. */
  sharedSequence: z.boolean().optional(),
});

const schedule = {
  at: timeMs.default(0),
  until: positiveTimeMs.optional(),
  /** For each topic. */
  rate: perSecond.default(1),
  /** Each message is padded to this size. */
  size: bytes.optional(),
};

const ownPublish = z.strictObject({
  ...schedule,
  url: z.string(),
  /** Told from the URL's scheme when left out. Needed for NATS or MQTT over WebSocket. */
  protocol: z.enum(['http', 'websocket', 'nats', 'mqtt']).optional(),
  /** How many share each topic's rate, each with its own order and `{{sequence}}`. One when left out. */
  authors: count.optional(),
  method: z.string().default('POST'),
  headers,
  /** The target's, when left out. */
  tls: tlsSchema.optional(),
  auth: authSchema,
  /** The NATS subject or MQTT topic. */
  subject: z.string().default('{{topic}}'),
  body: messageText.default('{"seq":{{sequence}},"ts":{{sentAt}}}'),
  /** Where the target numbers events itself: the path to that number in its reply. */
  ack: z.strictObject({ sequence: fieldPath }).optional(),
  timeout: positiveTimeMs.default(10_000),
});

/** Loose, since a workload adds keys. `stackSchemaFor` makes it strict. */
const stackPublish = z.looseObject({
  ...schedule,
  /** Events that the generated traffic must have, such as `{ at: 20s, event: wicket }`. */
  cues: z.array(z.strictObject({ at: timeMs, event: z.string() })).default([]),
});

/** Plain HTTP load on the snapshot endpoint, from autocannon. */
const httpLoad = z.strictObject({
  at: timeMs.default(0),
  for: positiveTimeMs,
  connections: count.default(50),
  rate: perSecond.optional(),
});

const common = {
  $schema: z.string().optional(),
  name: z.string().min(1),
  description: z.string().optional(),
  seed: wholeNumber.default(1),
  duration: positiveTimeMs,
  drain: timeMs.default(10_000),
  joinTimeout: positiveTimeMs.default(10_000),
  topics: topics.prefault({}),
  viewers: z.array(group).min(1),
  faults: z.array(faultSchema).default([]),
  httpLoad: httpLoad.optional(),
  requests: z.array(requestLoadSchema).default([]),
  windows: z
    .record(pathName, z.strictObject({ from: timeMs.default(0), until: positiveTimeMs.optional() }))
    .default({}),
  budgets: z.array(z.string()).default([]),
  /** Rules that do not decide the verdict. One that is missed is stated at the top of each report. */
  designTargets: z.array(z.string()).default([]),
  generator: z
    .strictObject({
      workers: count.optional(),
      sourceAddresses: z
        .array(z.union([z.ipv4(), z.ipv6()], { error: 'expected an IP address' }))
        .min(1)
        .optional(),
      /** A generator that falls further behind than this did not offer the planned load. */
      maxLag: positiveTimeMs.default(1000),
    })
    .prefault({}),
};

export const ownScenarioSchema = z.strictObject({
  ...common,
  target: ownTargetSchema,
  publish: ownPublish.optional(),
  amplification: amplificationSchema.optional(),
  checks: checksSchema.default({}),
  driver: code<DriverFactory>().optional(),
  audit: code<Auditor>().optional(),
});

export const stackScenarioSchema = z.strictObject({
  ...common,
  target: stackTargetSchema,
  publish: stackPublish.prefault({}),
  chaos: chaosSchema.optional(),
});

/** A scenario once read: the keys as written, with times in ms, sizes in bytes, rates per second and shares as fractions. */
export type Scenario = OwnScenario | StackScenario;
export type OwnScenario = z.output<typeof ownScenarioSchema>;
export type StackScenario = z.output<typeof stackScenarioSchema>;
/** The loader fills in a name before the schema sees the scenario. */
type AsWritten<Schema extends z.ZodType> = Omit<z.input<Schema>, 'name'> & { name?: string };
export type ScenarioInput = AsWritten<typeof ownScenarioSchema> | AsWritten<typeof stackScenarioSchema>;
export type Group = z.output<typeof group>;
export type Link = z.output<typeof link>;
export type Backoff = z.output<typeof backoff>;
export type Topics = z.output<typeof topics>;
export type OwnPublish = z.output<typeof ownPublish>;
export type StackPublish = z.output<typeof stackPublish>;
export type HttpLoad = z.output<typeof httpLoad>;

export function usesStack(scenario: Scenario): scenario is StackScenario {
  return 'stack' in scenario.target;
}

/** The URLs that viewers are given, unless the run starts the bundled system and so chooses them. */
export function targetUrlsOf({ target }: Scenario): string[] {
  return 'stack' in target ? (target.urls ?? []) : target.url;
}

export function launchesStack(scenario: Scenario): boolean {
  return targetUrlsOf(scenario).length === 0;
}

/** Gives a TypeScript scenario its types. It is checked when it is loaded, as any other scenario is. */
export function defineScenario(scenario: ScenarioInput): ScenarioInput {
  return scenario;
}
