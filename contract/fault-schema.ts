import { z } from 'zod';
import { bytesPerSecond, count, positiveTimeMs, share, timeMs } from './quantity-schemas.ts';
import { headers, messageText } from './target-schema.ts';

/** `gateway`, `nats`, `redis` or a service. Which of them there are depends on the workload. */
const component = z.string();
const command = z.array(z.union([z.string(), z.number().transform(String)])).min(1);
const httpCall = z.strictObject({
  url: z.string(),
  method: z.string().default('POST'),
  headers,
  body: messageText.optional(),
});

/** A fault has exactly one of these keys. From `delay` to `swap` they act on the link from a gateway to NATS. */
const kinds = {
  kill: component,
  pause: component,
  rollingRestart: z.literal('gateway'),
  delay: positiveTimeMs,
  throttle: bytesPerSecond,
  reset: z.literal('upstream'),
  partition: z.literal('upstream'),
  drop: share,
  double: share,
  swap: share,
  run: command,
  http: httpCall,
};

export type FaultKind = keyof typeof kinds;
export const FAULT_KINDS = Object.keys(kinds) as FaultKind[];

export const faultSchema = z.strictObject({
  at: timeMs,
  /** How long until it is healed. */
  for: timeMs.default(0),
  /** Which gateway or NATS server, counted from 1. Drawn from the seed when left out. */
  which: z.union([z.literal('all'), count]).optional(),
  ...z.object(kinds).partial().shape,
  /** What heals a `run` or an `http` fault. */
  undo: z.union([command, httpCall]).optional(),
});

/** Faults drawn from the seed, one after another, between `from` and `until`. */
export const chaosSchema = z.strictObject({
  faults: count,
  from: timeMs,
  until: positiveTimeMs,
  longest: positiveTimeMs.default(3000),
  kinds: z
    .array(z.enum(FAULT_KINDS).exclude(['run', 'http']))
    .min(1)
    .optional(),
});

export type FaultSpec = z.output<typeof faultSchema>;
export type Chaos = z.output<typeof chaosSchema>;
export type HttpCall = z.output<typeof httpCall>;
export type ComponentKind = z.output<typeof component>;
