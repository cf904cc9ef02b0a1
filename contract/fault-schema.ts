import { z } from 'zod';
import { bytesPerSecond, count, positiveTimeMs, share, timeMs } from './quantity-schemas.ts';
import { headers, messageText } from './target-schema.ts';

/** `gateway`, `nats`, `redis` or a service. Which of them there are depends on the workload. */
const component = z.string();
const command = z.array(z.union([z.string(), z.number().transform(String)])).min(1);
const httpCall = z.strictObject({
  url: z.string().describe('The URL to call.'),
  method: z.string().default('POST').describe('The HTTP method.'),
  headers,
  body: messageText.optional().describe('The request body. A mapping is sent as JSON.'),
});

/** A fault has exactly one of these keys. From `delay` to `swap` they act on the link from a gateway to NATS. */
const kinds = {
  kill: component.describe('Kill a process, and start it again afterwards.'),
  pause: component.describe('Freeze a process.'),
  rollingRestart: z.literal('gateway').describe('Restart the gateways in turn.'),
  delay: positiveTimeMs.describe('Delay the link from a gateway to NATS.'),
  throttle: bytesPerSecond.describe('Cap the bandwidth of the link from a gateway to NATS.'),
  reset: z.literal('upstream').describe('Reset the link from a gateway to NATS.'),
  partition: z.literal('upstream').describe('Cut the link from a gateway to NATS.'),
  drop: share.describe('Drop this share of the messages from NATS to a gateway.'),
  double: share.describe('Repeat this share of the messages from NATS to a gateway.'),
  swap: share.describe('Reorder this share of the messages from NATS to a gateway.'),
  run: command.describe('A command and its arguments, run with no shell.'),
  http: httpCall.describe('An HTTP call.'),
};

export type FaultKind = keyof typeof kinds;
export const FAULT_KINDS = Object.keys(kinds) as FaultKind[];

export const faultSchema = z.strictObject({
  at: timeMs.describe('When it starts, from the start of the run.'),
  for: timeMs.default(0).describe('How long it lasts.'),
  which: z
    .union([z.literal('all'), count])
    .optional()
    .describe('Which gateway or NATS server, from 1, or all. Drawn from the seed when left out.'),
  ...z.object(kinds).partial().shape,
  undo: z.union([command, httpCall]).optional().describe('The command or HTTP call that heals a run or http fault.'),
});

export const chaosSchema = z.strictObject({
  faults: count.describe('How many faults.'),
  from: timeMs.describe('When it starts, from the start of the run.'),
  until: positiveTimeMs.describe('When it ends, from the start of the run.'),
  longest: positiveTimeMs.default(3000).describe('The longest that one fault lasts. Default 3s.'),
  kinds: z
    .array(z.enum(FAULT_KINDS).exclude(['run', 'http']))
    .min(1)
    .optional()
    .describe('The kinds to draw from.'),
});

export type FaultSpec = z.output<typeof faultSchema>;
export type Chaos = z.output<typeof chaosSchema>;
export type HttpCall = z.output<typeof httpCall>;
export type ComponentKind = z.output<typeof component>;
