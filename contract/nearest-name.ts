import { distance } from 'fastest-levenshtein';

const MOST_LISTED = 20;

/** The valid name that `typed` is most likely a slip for, if any is close enough to be worth saying. */
export function nearestName(typed: string, valid: readonly string[]): string | undefined {
  const plain = (name: string): string => name.normalize('NFKC').toLowerCase().replace(/[-_ ]/g, '');
  const wanted = plain(typed);
  const letters = (name: string): string => [...name].sort().join('');
  // Two swapped letters count as two edits, which in a short name would otherwise be too many.
  const isClose = (name: string, edits: number): boolean =>
    edits <= Math.max(wanted.length > 4 ? 2 : 1, wanted.length / 3) ||
    (edits === 2 && letters(name) === letters(wanted)) ||
    (wanted.length > 1 && name.startsWith(wanted));
  const [best] = valid
    .map((name) => ({ name, edits: distance(wanted, plain(name)) }))
    .filter(({ name, edits }) => isClose(plain(name), edits))
    .sort((a, b) => a.edits - b.edits);
  return best?.name;
}

/** The end of a message about a wrong name: the nearest valid one, or else what there is to choose from. */
export function suggestName(typed: string, valid: readonly string[]): string {
  const nearest = nearestName(typed, valid);
  if (nearest !== undefined) return `did you mean "${nearest}"?`;
  if (valid.length === 0) return 'there are none';
  const listed = [...valid].sort((a, b) => distance(typed, a) - distance(typed, b)).slice(0, MOST_LISTED);
  const names = valid.filter((name) => listed.includes(name)).join(', ');
  return `choose from ${names}${valid.length > MOST_LISTED ? ' and others' : ''}`;
}
