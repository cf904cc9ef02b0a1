/** Reads the scenario that a result holds. Any release may have written it, so what does not fit is left out. */

import { z } from 'zod';
import type { Result } from '../../contract/result.ts';

const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const number = maybe(z.number());
const span = z.object({ at: z.number(), for: z.number() });
const load = z.object({ name: z.string(), rate: number });

const link = z.object({
  stall: maybe(span),
  silent: maybe(span),
  flap: maybe(span.extend({ every: z.number() })),
  bandwidth: number,
  latency: number,
  jitter: number,
});

const group = z.object({ name: z.string(), count: z.number(), link: maybe(link), writes: z.array(load).catch([]) });

const testedSchema = z.object({
  target: z
    .object({
      stack: maybe(z.string()),
      protocol: maybe(z.string()),
      url: maybe(z.union([z.string(), z.array(z.string())])),
    })
    .catch({}),
  topics: z.object({ count: z.number() }).catch({ count: 1 }),
  viewers: z.array(group).catch([]),
  requests: z.array(load).catch([]),
  windows: z.record(z.string(), z.object({ from: z.number(), until: number })).catch({}),
  designTargets: z.array(z.string()).catch([]),
});

export type Link = z.infer<typeof link>;

export const testedScenario = ({ scenario }: Result): z.infer<typeof testedSchema> => testedSchema.parse(scenario);
