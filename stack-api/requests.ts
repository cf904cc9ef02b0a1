/** What the request bodies of the engine and of the workloads' services have in common. */

import { z } from 'zod';
import { Rejection } from './workload.ts';

/** A time in epoch milliseconds. If a request leaves it out, it is the time at which the request arrived. */
export const epochMsOrNow: z.ZodDefault<z.ZodNumber> = z
  .number()
  .min(0)
  .default(() => Date.now());

/** Throws a `Rejection` for the first field that does not fit. `prefix` is the path of `input` within the body. */
export function parseOrReject<Value>(schema: z.ZodType<Value>, input: unknown, ...prefix: string[]): Value {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const unknownKey = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  const field = [...prefix, ...(issue?.path ?? []), ...unknownKey].join('.');
  throw new Rejection(field || 'body', issue?.message ?? 'Invalid input');
}
