import { z } from 'zod';
import {
  readBytes,
  readBytesPerSecond,
  readDurationMs,
  readNumber,
  readPerSecond,
  readShare,
  UnitError,
} from './units.ts';

type Quantity = z.ZodType<number, string | number>;

/** The schemas that quantities are typed into, each with what it expects. It tells `5s` from ordinary text. */
export const quantityInputs = z.registry<{ expected: string }>();

function quantity(read: (value: string | number) => number, description: string): Quantity {
  return z
    .union([z.string(), z.number()], { error: `expected ${description}` })
    .register(quantityInputs, { expected: description })
    .transform((value, context) => {
      try {
        return read(value);
      } catch (error) {
        if (!(error instanceof UnitError)) throw error;
        context.addIssue({ code: 'custom', message: error.message });
        return z.NEVER;
      }
    });
}

const aboveZero = (schema: Quantity): Quantity =>
  schema.refine((value) => value > 0 && Number.isFinite(value), 'must be more than zero');

export const timeMs = quantity(readDurationMs, 'a time such as 500ms, 30s or 1m 30s');
export const positiveTimeMs = aboveZero(timeMs);
export const wholeNumber = quantity(readNumber, 'a whole number such as 5000 or 10k').refine(
  Number.isSafeInteger,
  'must be a whole number',
);
export const count = aboveZero(wholeNumber);
export const share = quantity(readShare, 'a share such as 99% or 0.99');
export const bytes = aboveZero(quantity(readBytes, 'a size such as 200B or 16KB'));
export const perSecond = aboveZero(quantity(readPerSecond, 'a rate such as 2/s or 30/min'));
export const bytesPerSecond = aboveZero(quantity(readBytesPerSecond, 'a bandwidth such as 20KB/s'));

/** The times of anything that a scenario schedules. */
export const startMs = timeMs.describe('When it starts, from the start of the run.');
export const endMs = positiveTimeMs.describe('When it ends, from the start of the run.');
