import type { z } from 'zod';
import { messageOf, UsageError } from '../contract/errors.ts';

export const damaged = (why: string): UsageError => new UsageError(`it is damaged: ${why}`);

/** Reads a JSON file that Grandstand wrote, in a format up to `newest`. Throws a `UsageError` that says why not. */
export function parseSaved<Saved extends { scenario: object }>(
  text: string,
  schema: z.ZodType<Saved>,
  newest: number,
  what: string,
): Saved {
  let json: { formatVersion?: unknown; scenario?: object } | null;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`it is not JSON in UTF-8, or it was cut short (${messageOf(error)})`);
  }
  const version = json?.formatVersion;
  if (version === undefined) throw new UsageError(`it has no formatVersion, so it is not ${what}`);
  if (typeof version === 'number' && version > newest) {
    throw new UsageError(
      `it is in format ${version}, and this Grandstand reads format ${newest}. Use a newer Grandstand.`,
    );
  }
  const parsed = schema.safeParse(json);
  if (!parsed.success) {
    const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw damaged(issues.slice(0, 3).join('; ') + (issues.length > 3 ? `; and ${issues.length - 3} more` : ''));
  }
  // The schema would reorder the scenario's keys, and a report made again should be the same report.
  return { ...parsed.data, scenario: { ...json?.scenario, ...parsed.data.scenario } };
}
