import type { z } from 'zod';
import { UsageError } from '../../contract/errors.ts';
import { wholeNumber } from '../../contract/quantity-schemas.ts';

/** 0 asks for any free port. */
export const portNumber: z.ZodType<number> = wholeNumber.refine((port) => port <= 65_535, 'must be from 0 to 65535');

/** Throws a `UsageError` that names the flag. */
export function readFlag<Value>(flag: string, text: string | undefined, schema: z.ZodType<Value>): Value {
  const parsed = schema.safeParse(text);
  if (parsed.success) return parsed.data;
  throw new UsageError(`${flag}: ${parsed.error.issues[0]?.message ?? parsed.error.message}`);
}

export function readOptionalFlag<Value>(
  flag: string,
  text: string | undefined,
  schema: z.ZodType<Value>,
): Value | undefined {
  return text === undefined ? undefined : readFlag(flag, text, schema);
}
