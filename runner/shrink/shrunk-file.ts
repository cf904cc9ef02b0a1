/** The file that `run --shrink` saves, which every command reads as a scenario. */

import { realpathSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { stringify } from 'yaml';
import { z } from 'zod';
import { UsageError } from '../../contract/errors.ts';
import { timeMs, wholeNumber } from '../../contract/quantity-schemas.ts';
import { printable } from '../../reports/markup.ts';
import { applyOverrides, type Overrides } from '../scenario-file/overrides.ts';
import { Bare, type Source, valueAt } from '../scenario-file/source.ts';
import { HIDDEN } from '../secrets/matches.ts';
import type { ResolvedScenario } from '../targets/target.ts';
import { isWithin } from '../validation/problem.ts';
import type { Recipe } from './recipe.ts';

const asTyped = (value: unknown): unknown => (value instanceof Bare ? value.text : value);
const word = z.preprocess(asTyped, z.string());
const shrunkSchema = z.strictObject({
  shrunkFrom: z.string(),
  seed: word.optional(),
  viewers: word.optional(),
  duration: word.optional(),
  flaw: word.optional(),
  set: z.array(z.string()).default([]),
  setAgain: z.array(z.string()).default([]),
  faults: z
    .array(
      z.strictObject({
        number: z.preprocess(asTyped, wholeNumber),
        is: z.string(),
        for: z.preprocess(asTyped, timeMs),
      }),
    )
    .refine((faults) => new Set(faults.map(({ number }) => number)).size === faults.length, 'has one fault twice'),
});

export const isShrunk = (input: unknown): boolean => valueAt(input, ['shrunkFrom']) !== undefined;

const keyOf = (assignment: string): string => assignment.replace(/=.*/s, '').trim();

/** The command's own `flags` come after the saved ones. Throws a `UsageError`. */
export function readShrunk({ input, origin }: Source, file: string, flags: Overrides): Recipe {
  const { data, error } = shrunkSchema.safeParse(input);
  if (error)
    throw new UsageError(
      error.issues.map(({ path, message }) => [origin, path.join('.'), message].filter(Boolean).join(': ')).join('\n'),
    );
  const { set = [], seed = data.seed, viewers = data.viewers, duration = data.duration } = flags;
  const lacking = data.setAgain.filter((key) => !set.some((assignment) => keyOf(assignment) === key));
  if (lacking.length > 0)
    throw new UsageError(
      `${origin}: a secret was given by --set, and was not saved. Give it again: ${lacking.map((key) => `--set ${key}=...`).join(' ')}`,
    );
  const isPath = /[./\\]/.test(data.shrunkFrom);
  return {
    from: isPath ? resolve(dirname(realpathSync(file)), data.shrunkFrom) : data.shrunkFrom,
    overrides: { seed, viewers, duration, set: [...data.set, ...set] },
    flaw: data.flaw,
    faults: data.faults.map(({ for: forMs, ...fault }) => ({ ...fault, forMs })),
  };
}

/** Splits the `--set` flags into those that can be saved, and the keys of those that hold a secret. */
function savedSets(assignments: readonly string[], { scenario, shown, kind, redact }: ResolvedScenario) {
  const set: string[] = [];
  const setAgain: string[] = [];
  for (const assignment of assignments) {
    const path = applyOverrides(shown, { set: [assignment] }).flags[0]?.path ?? [];
    if (redact(assignment) !== assignment || JSON.stringify(valueAt(shown, path))?.includes(HIDDEN)) {
      setAgain.push(keyOf(assignment));
      continue;
    }
    set.push(assignment);
    // A file that a flag names is relative to the folder where the command was typed.
    for (const key of kind.fileKeys.filter((fileKey) => isWithin(fileKey, path))) {
      const name = valueAt(shown, key);
      if (typeof name === 'string' && !isAbsolute(name) && !name.includes('${'))
        set.push(`${key.join('.')}=${JSON.stringify(valueAt(scenario, key))}`);
    }
  }
  return { ...(set.length > 0 && { set }), ...(setAgain.length > 0 && { setAgain }) };
}

/** The text of a file in `folder` that gives this recipe back. `original` is the scenario that was shrunk. */
export function shrunkText(
  recipe: Recipe,
  original: ResolvedScenario,
  folder: string,
  notes: readonly string[],
): string {
  const { from, overrides, flaw, faults } = recipe;
  const { seed, viewers, duration, set = [] } = overrides;
  const path = isAbsolute(from) ? relative(realpathSync(folder), from) : undefined;
  const saved = {
    shrunkFrom: path === undefined ? from : path.startsWith('..') ? path : `./${path}`,
    ...{ seed, viewers, duration, flaw },
    ...savedSets(set, original),
    faults: faults.map(({ number, is, forMs }) => ({ number: String(number), is, for: `${forMs}ms` })),
  };
  const comments = notes.map((note) => `# ${printable(original.redact(note)).replaceAll('\n', ' ')}\n`);
  return comments.join('') + stringify(saved, { schema: 'failsafe', lineWidth: 0 });
}
