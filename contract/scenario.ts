import { z } from 'zod';
import { DEFAULT_BACKOFF } from './backoff.ts';
import type { Chaos, FaultSpec } from './fault-schema.ts';
import { pathName, requestLoadSchema, writeLoadSchema } from './load-schema.ts';
import {
  bytes,
  bytesPerSecond,
  count,
  endMs,
  perSecond,
  positiveTimeMs,
  share,
  startMs,
  timeMs,
  wholeNumber,
} from './quantity-schemas.ts';

const span = z.strictObject({
  at: startMs,
  for: positiveTimeMs.describe('How long it lasts.'),
});

const link = z.strictObject({
  stall: span.optional().describe('The viewers stop reading their sockets.'),
  bandwidth: bytesPerSecond.optional().describe('The fastest that each viewer reads.'),
  latency: timeMs.optional().describe('Added delay.'),
  jitter: timeMs.optional().describe('Random variation in the delay.'),
  flap: z
    .strictObject({
      at: startMs.default(0),
      every: positiveTimeMs.describe('The time from one to the next.'),
      for: timeMs.default(0).describe('How long each viewer stays away.'),
    })
    .optional()
    .describe('The viewers drop their connections again and again.'),
  silent: span.optional().describe('The viewers neither read, write nor close, and afterwards connect again.'),
});

const backoff = z.strictObject({
  base: positiveTimeMs.default(DEFAULT_BACKOFF.base).describe('The first wait. Default 500ms.'),
  max: positiveTimeMs.default(DEFAULT_BACKOFF.max).describe('The longest wait. Default 10s.'),
  jitter: share.default(DEFAULT_BACKOFF.jitter).describe('How much of each wait is random. Default 100%.'),
});

const group = z.strictObject({
  name: pathName.describe('Budgets name the group as groups.<name>.'),
  count: count.describe('How many viewers, each a real connection.'),
  at: startMs.default(0),
  over: timeMs.default(0).describe('The time that the arrivals are spread over. Default 0.'),
  shape: z
    .enum(['ramp', 'burst', 'poisson'])
    .default('ramp')
    .describe('How arrivals are spread: evenly, as a burst that decays, or at random.'),
  after: z
    .string()
    .optional()
    .describe('A tag such as wicket. The group is shared among the events with that tag, and at counts from each.'),
  stay: positiveTimeMs.optional().describe('Each viewer leaves after this long.'),
  churn: positiveTimeMs.optional().describe('The mean stay of a viewer that is replaced when it leaves.'),
  topics: count.optional().describe('How many topics each viewer holds at once. Default 1.'),
  switchEvery: positiveTimeMs.optional().describe('Each viewer swaps one of its topics for another this often.'),
  reconnect: z
    .union([z.literal(false), backoff])
    .optional()
    .describe(
      "The backoff after a disconnect, or false to stay away. By default, what the protocol's standard client does.",
    ),
  link: link.optional().describe("What is wrong with the group's network."),
  writes: z
    .array(writeLoadSchema)
    .optional()
    .describe("What each of the group's viewers writes, on its socket or by HTTP."),
});

const topics = z.strictObject({
  count: count.default(1).describe('How many topics. Default 1.'),
  name: z.string().default('topic-{{index}}').describe('The name of each. {{index}} counts from 1.'),
  spread: z.enum(['even', 'zipf']).default('even').describe('How viewers are shared among topics.'),
  exponent: z.number().positive().default(1).describe('The skew of a zipf spread.'),
  latestOnly: z
    .boolean()
    .default(false)
    .describe('Only the newest value counts, so a skipped event is superseded and not lost.'),
  sharedSequence: z
    .boolean()
    .optional()
    .describe('The target numbers all its topics from one counter, so a number that no viewer saw is no loss.'),
});

/** The keys of `publish` that every kind of target has. */
export const scheduleKeys = {
  at: startMs.default(0),
  until: endMs.optional(),
  rate: perSecond.default(1).describe('For each topic. Default 1/s.'),
  size: bytes.optional().describe('Each message is padded to this size.'),
};

const httpLoad = z.strictObject({
  at: startMs.default(0),
  for: positiveTimeMs.describe('How long it lasts.'),
  connections: count.default(50).describe('How many connections. Default 50.'),
  rate: perSecond.optional().describe('Requests in all. As fast as possible when left out.'),
});

/** The keys of every scenario, whatever its kind of target. */
export const commonKeys = {
  $schema: z.string().optional().describe('Where an editor finds this schema.'),
  name: z.string().min(1).describe("Shown in reports. The file's base name when left out."),
  description: z.string().optional().describe('What it tests.'),
  seed: wholeNumber.default(1).describe('Fixes every random choice. Default 1.'),
  duration: positiveTimeMs.describe('How long the load lasts. Other times are offsets from its start.'),
  drain: timeMs.default(10_000).describe('The longest wait after the run for events in flight. Default 10s.'),
  joinTimeout: positiveTimeMs
    .default(10_000)
    .describe('A join that takes longer, retries included, has failed. Default 10s.'),
  topics: topics.prefault({}).describe('The topics that viewers are spread over.'),
  viewers: z.array(group).min(1).describe('Groups of viewers, each reported apart.'),
  httpLoad: httpLoad.optional().describe('Plain HTTP load on the snapshot endpoint, from autocannon.'),
  requests: z.array(requestLoadSchema).default([]).describe('HTTP requests on a fixed schedule, beside the stream.'),
  windows: z
    .record(
      pathName,
      z.strictObject({
        from: startMs.default(0),
        until: endMs.optional(),
      }),
    )
    .default({})
    .describe('Named spans of the run, which budgets name as windows.<name>.'),
  budgets: z
    .array(z.string())
    .default([])
    .describe('Rules such as "deliveryAge.p99 < 1s", each with an optional "when" and a second comparison.'),
  designTargets: z
    .array(z.string())
    .default([])
    .describe('Rules that do not decide the verdict. One that is missed is stated at the top of each report.'),
  generator: z
    .strictObject({
      workers: count.optional().describe('How many worker processes. Chosen from the audience when left out.'),
      sourceAddresses: z
        .array(z.union([z.ipv4(), z.ipv6()], { error: 'expected an IP address' }))
        .min(1)
        .optional()
        .describe("This machine's addresses for viewers to connect from. Each adds a range of source ports."),
      maxLag: positiveTimeMs
        .default(1000)
        .describe('A generator that falls further behind makes the run inconclusive. Default 1s.'),
    })
    .prefault({})
    .describe('The load generator itself.'),
};

/**
 * A scenario once read: the keys as written, with times in ms, sizes in bytes, rates per second and shares as fractions.
 * Only its kind of target can read `target`, or the keys that the kind adds.
 */
export interface Scenario extends z.output<z.ZodObject<typeof commonKeys>> {
  target: object;
  faults: FaultSpec[];
  publish?: (z.output<z.ZodObject<typeof scheduleKeys>> & { cues?: Cue[] }) | undefined;
  chaos?: Chaos | undefined;
}

/** An event of some kind that must be published at some time. */
export interface Cue {
  at: number;
  event: string;
}

export type Group = z.output<typeof group>;
export type Link = z.output<typeof link>;
export type Topics = z.output<typeof topics>;
export type HttpLoad = z.output<typeof httpLoad>;
