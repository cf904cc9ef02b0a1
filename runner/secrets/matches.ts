export const HIDDEN = '[hidden]';

/** A stretch of a text that holds a secret, and what is shown in its place. */
export interface Match {
  readonly start: number;
  readonly end: number;
  readonly shown: string;
}

/** Finds secrets that are written plainly. */
export type Finder = (text: string) => Match[];

/** Joins the matches that overlap. The longest of those that start first says what is shown. */
export function joined(matches: readonly Match[]): Match[] {
  const apart: Match[] = [];
  for (const match of matches.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = apart.at(-1);
    if (last === undefined || match.start >= last.end) apart.push(match);
    else if (match.end > last.end) apart[apart.length - 1] = { ...last, end: match.end };
  }
  return apart;
}

export function replaceMatches(text: string, matches: readonly Match[]): string {
  let replaced = '';
  let at = 0;
  for (const { start, end, shown } of joined(matches)) {
    replaced += text.slice(at, start) + shown;
    at = end;
  }
  return replaced + text.slice(at);
}

/** A shorter value would match all over ordinary text, so it is known only by the text around it. */
export const SHORTEST_ALONE = 4;
/** A shorter value is hidden only where it stands as a whole word. */
const SHORTEST_INSIDE_WORDS = 8;

export function standsOut(text: string, start: number, end: number): boolean {
  return end - start >= SHORTEST_INSIDE_WORDS || !/[A-Za-z0-9]/.test(text.charAt(start - 1) + text.charAt(end));
}
