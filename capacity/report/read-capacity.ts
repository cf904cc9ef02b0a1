import { UsageError } from '../../contract/errors.ts';
import { damaged, parseSaved } from '../../reports/read-saved.ts';
import { CAPACITY_FORMAT_VERSION, type Capacity, capacitySchema } from '../capacity-schema.ts';

/** Reads the text of a `capacity.json`. Throws a `UsageError` that says why it cannot be used. */
export function parseCapacity(text: string): Capacity {
  if (/^\s*\{\s*"formatVersion": \d+,\s*"mode"/.test(text))
    throw new UsageError('it is the result of one run. "grandstand capacity" writes the capacity.json that is needed.');
  const capacity = parseSaved(text, capacitySchema, CAPACITY_FORMAT_VERSION, 'a capacity.json');
  const { maxViewers, trials } = capacity;
  const here = trials.filter(({ kind, viewers }) => kind === 'viewers' && viewers === maxViewers);
  const verdicts = here.map(({ verdict }) => verdict);
  if (maxViewers !== null && (!verdicts.includes('pass') || verdicts.includes('fail')))
    throw damaged(`its maxViewers is ${maxViewers}, which its trials do not bear out`);
  return capacity;
}
