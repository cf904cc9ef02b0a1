/** What the run wrote in an event, and whether a delivery still has it. */

import { hash } from 'node:crypto';
import { isAnswerToWrite } from '../reading/error-reply.ts';
import { parseExactJson, parseJson, readSteps, structureOf } from '../reading/fields.ts';
import type { BodyShape } from './body-shape.ts';

/** Scalars are held as text, and lists as mappings with their `length`. */
interface Values {
  [key: string]: string | Values;
}

export interface WrittenBody {
  /** Its place in the plan's `bodies`. */
  readonly shape: number;
  /** The object that holds the sequence or the stamp, without those two and without what the server may rewrite. */
  readonly values: Values | undefined;
  /** Set if the body itself reads like an error or a receipt, so that one which quotes it cannot be told from it. */
  readonly readsAsError?: true;
}

/** Keys are dotted paths within the object that holds the sequence or the stamp. */
export interface Comparison {
  readonly changed: string[];
  readonly missing: string[];
  readonly present: string[];
  /** What was written at the first of the changed keys, and what came there. */
  firstChange?: readonly [written: string | Values, delivered: unknown];
}

const LONGEST_KEPT_TEXT = 64;
/** A digest is kept for the whole run, so it is short. One changed text in 2^36 has the digest that it had before. */
const DIGEST_LETTERS = 6;
/** Tells a digest from a short text, in one byte. */
const DIGEST_MARK = '\x7f';

/** A server may send a number as a string, or `1.50` as `1.5`. Long text is held as its digest. */
function textOf(scalar: unknown): string {
  const text = String(scalar);
  if (text.length > LONGEST_KEPT_TEXT) return DIGEST_MARK + hash('sha1', text, 'base64').slice(0, DIGEST_LETTERS);
  return typeof scalar === 'string' && /^-?\d{1,15}\.\d*0$/.test(text) ? text.replace(/\.?0+$/, '') : text;
}

function valuesOf(holder: object, prefix: string, ignored: readonly string[]): Values {
  const entries: [string, unknown][] = Object.entries(holder);
  if (Array.isArray(holder) && prefix !== '') entries.push(['length', holder.length]);
  const values: [string, string | Values][] = [];
  for (const [key, value] of entries) {
    if (ignored.includes(prefix + key)) continue;
    const inner = structureOf(value);
    values.push([key, inner === undefined ? textOf(value) : valuesOf(inner, `${prefix}${key}.`, ignored)]);
  }
  return Object.fromEntries(values);
}

/** Describes a body for later comparison. It gives undefined where the body has no object to compare. */
export function describeBody(text: string, shapes: readonly BodyShape[], shape: number): WrittenBody | undefined {
  const { anchor, holder, ignored } = shapes[shape]!;
  const parsed = anchor === undefined ? undefined : parseExactJson(text);
  const object = structureOf(readSteps(parsed, holder));
  if (object === undefined) return undefined;
  const values = valuesOf(object, '', ignored);
  const isError = isAnswerToWrite(parsed) || isAnswerToWrite(object);
  return { shape, values: Object.keys(values).length > 0 ? values : undefined, ...(isError && { readsAsError: true }) };
}

export function compareValues(
  written: Values,
  delivered: object,
  prefix: string = '',
  found: Comparison = { changed: [], missing: [], present: [] },
): Comparison {
  for (const [key, wanted] of Object.entries(written)) {
    const path = prefix + key;
    if (!Object.hasOwn(delivered, key)) {
      found.missing.push(path);
      continue;
    }
    found.present.push(path);
    const value = (delivered as Record<string, unknown>)[key];
    const inner = structureOf(value);
    if (typeof wanted !== 'string' && inner !== undefined) compareValues(wanted, inner, `${path}.`, found);
    else if (inner !== undefined || textOf(value) !== wanted) {
      found.changed.push(path);
      found.firstChange ??= [wanted, value];
    }
  }
  return found;
}

/** Each value stands under its key as in JSON, since that is how one with the name of a credential is found and hidden. */
export function describeChange(key: string, { firstChange: [written, delivered] = ['', ''] }: Comparison): string {
  // A long text is no longer known, so nothing shows whether the changed one is a secret.
  if (typeof written === 'string' && written.startsWith(DIGEST_MARK))
    return `wrote a text of over ${LONGEST_KEPT_TEXT} characters, and got another of ${String(delivered).length}`;
  // What was written is held as text, and a number should read as one.
  const shown =
    typeof delivered !== 'string' && typeof written === 'string' ? (parseJson(written) ?? written) : written;
  return `wrote ${JSON.stringify({ [key]: shown })}, got ${JSON.stringify({ [key]: delivered })}`;
}
