import type { SharedTarget } from '../../contract/target-schema.ts';
import { matcher, parseJson, pathReader, readSequence, readTimestampMs } from '../../loadgen/reading/fields.ts';

type Entry = readonly [path: string, value: unknown];

const MAX_DEPTH = 8;
const MAX_ENTRIES = 1000;
const MAX_SUGGESTED = 4;
/** Any large number reads as some time. One this far from now is taken for a counter. */
const PLAUSIBLE_AGE_MS = 5 * 365 * 86_400_000;
const SEQUENCE_NAME = /(seq|sequence|id|offset|version|revision|index|through|head)[^.]*$/i;
const LOCAL_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?$/i;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** Each path that `pathReader` can follow, the shortest first. A list is entered by its first item only. */
function entriesOf(message: unknown): Entry[] {
  const entries: Entry[] = [['', message]];
  for (const [path, held] of entries) {
    const value = typeof held === 'string' ? parseJson(held) : held;
    if (!isObject(value) || path.split('.').length >= MAX_DEPTH) continue;
    for (const [key, child] of Object.entries(Array.isArray(value) ? value.slice(0, 1) : value)) {
      if (entries.length < MAX_ENTRIES && /^[^.]+$/.test(key)) entries.push([path ? `${path}.${key}` : key, child]);
    }
  }
  return entries.slice(1);
}

function suggest(key: string, entries: readonly Entry[]): string[] {
  const paths = entries.slice(0, MAX_SUGGESTED).map(([path]) => JSON.stringify(path));
  return paths.length === 0 ? [] : [`for ${key}, try ${paths.join(' or ')}`];
}

const isTimestamp = (value: unknown, nowMs: number): boolean =>
  Math.abs(readTimestampMs(value) - nowMs) < PLAUSIBLE_AGE_MS;

/** Why `path` gives no sequence, and the paths that would. `key` is where the scenario has it. */
export function sequenceHints(key: string, path: string, message: unknown, nowMs: number, id?: string): string[] {
  const value = path === '@id' ? id : pathReader(path)(message);
  if (!Number.isNaN(readSequence(value))) return [];
  const counters = [...entriesOf(message), ['@id', id] as const].filter(
    ([, candidate]) => !Number.isNaN(readSequence(candidate)) && !isTimestamp(candidate, nowMs),
  );
  const named = counters.filter(([name]) => SEQUENCE_NAME.test(name));
  const fault = Number.isInteger(value) && Number(value) > 0 ? 'is too large to be exact: send it as text' : undefined;
  return [
    ...(value === undefined ? [] : [`"${path}" ${fault ?? 'is not a whole number of 0 or more'}`]),
    ...suggest(key, [...new Set([...named, ...counters])]),
  ];
}

function timestampHints(path: string, item: unknown, message: unknown, nowMs: number): string[] {
  const value = pathReader(path)(item) ?? pathReader(path)(message);
  if (!Number.isNaN(readTimestampMs(value))) return [];
  const beside = item === message ? [] : entriesOf(message).filter(([name]) => !/(^|\.)0(\.|$)/.test(name));
  const entries = [...entriesOf(item), ...beside];
  const zoneless = entries.filter(([, text]) => typeof text === 'string' && LOCAL_TIME.test(text));
  const faults = zoneless
    .slice(0, MAX_SUGGESTED)
    .map(([name]) => `"${name}" has no time zone: it needs Z or an offset`);
  if (value !== undefined && !zoneless.some(([name]) => name === path))
    faults.push(`"${path}" is neither an epoch time nor ISO text`);
  const stamps = entries.filter(([, candidate]) => isTimestamp(candidate, nowMs));
  return [...faults, ...suggest('fields.sentAt', stamps)];
}

/** What the message has where a matcher wants something else. */
export function mismatchHints(where: NonNullable<SharedTarget['fields']['where']>, message: unknown): string[] {
  return Object.entries(where).flatMap(([path, wanted]) => {
    const value = pathReader(path)(message);
    if (value === undefined || isObject(value) || matcher({ [path]: wanted })(message)) return [];
    return `"${path}" is ${JSON.stringify(value)}, not ${JSON.stringify(wanted)}`;
  });
}

/** What to change in `fields` so that this parsed message would be read in full. */
export function fieldHints(fields: SharedTarget['fields'], message: unknown, nowMs: number, id?: string): string[] {
  const found = fields.events === undefined ? message : pathReader(fields.events)(message);
  const lists = entriesOf(message).filter(([, value]) => Array.isArray(value) && isObject(value[0]));
  if (found === undefined) return suggest('fields.events', lists);
  const items = Array.isArray(found) ? found : [found];
  const isEvent = matcher(fields.where ?? {});
  const item = isEvent(message) ? items[0] : items.find(isEvent);
  if (item === undefined) return mismatchHints(fields.where ?? {}, items[0]);
  const hints = [
    ...(fields.sequence === undefined ? [] : sequenceHints('fields.sequence', fields.sequence, item, nowMs, id)),
    ...(fields.sentAt === undefined ? [] : timestampHints(fields.sentAt, item, message, nowMs)),
  ];
  // A path through a list's first item would read one event of each batch, and the others would look lost.
  const batches = found === message ? lists.filter(([path]) => hints.some((hint) => hint.includes(`"${path}.0.`))) : [];
  if (batches.length === 0) return hints;
  return [
    ...suggest('fields.events', batches),
    ...fieldHints({ ...fields, events: batches[0]![0] }, message, nowMs, id),
  ];
}
