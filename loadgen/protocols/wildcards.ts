/** Whether a filter has a wildcard and matches a subject. `one` stands for one level, and `rest` for all that follow. */
export function matchesWildcard(
  filter: string,
  subject: string,
  { separator, one, rest, restMayBeEmpty }: { separator: string; one: string; rest: string; restMayBeEmpty: boolean },
): boolean {
  const wanted = filter.split(separator);
  const levels = subject.split(separator);
  const hasRest = wanted.at(-1) === rest;
  if (hasRest) wanted.pop();
  else if (!wanted.includes(one)) return false;
  const fitsLength = hasRest
    ? levels.length >= wanted.length + (restMayBeEmpty ? 0 : 1)
    : levels.length === wanted.length;
  return fitsLength && wanted.every((level, at) => level === one || level === levels[at]);
}
