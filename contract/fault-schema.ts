import { z } from 'zod';
import { count, endMs, positiveTimeMs, startMs, timeMs } from './quantity-schemas.ts';
import { headers, messageText } from './target-schema.ts';

export const command = z.array(z.union([z.string(), z.number().transform(String)])).min(1);
export const httpCall = z.strictObject({
  url: z.string().describe('The URL to call.'),
  method: z.string().default('POST').describe('The HTTP method.'),
  headers,
  body: messageText.optional().describe('The request body. A mapping is sent as JSON.'),
});

/** The keys that faults share. Each fault also has exactly one key that names its kind, such as `kill`. */
export const sharedFaultKeys = z.strictObject({
  at: startMs,
  for: timeMs.default(0).describe('How long it lasts.'),
  which: z
    .union([z.literal('all'), count])
    .optional()
    .describe('Which of several alike processes or links, from 1, or all. Drawn from the seed when left out.'),
  on: z.string().optional().describe('The proxy that a delay or a throttle acts on. Needed if there are several.'),
  undo: z.union([command, httpCall]).optional().describe('The command or HTTP call that heals a run or http fault.'),
});

/** The keys of `chaos`, except `kinds`, whose choices depend on the target. */
export const chaosSchema = z.strictObject({
  faults: count.describe('How many faults.'),
  from: startMs,
  until: endMs,
  longest: positiveTimeMs.default(3000).describe('The longest that one fault lasts. Default 3s.'),
});

export type FaultSpec = z.output<typeof sharedFaultKeys> & {
  /** In a shrunk scenario, its place among the original's faults, by which the seed chose what it acts on. */
  readonly originalNumber?: number;
  readonly [kind: string]: unknown;
};
export type Chaos = z.output<typeof chaosSchema> & { kinds?: string[] | undefined };
export type HttpCall = z.output<typeof httpCall>;
