import { ACCOUNT, capturedBy } from '../../contract/steps.ts';
import type { PlannedGroup, PlannedTarget } from '../plan/plan.ts';
import { type Placeholders, placeholdersIn } from '../template.ts';

/** What a write or a snapshot fills in by itself. */
const FILLED_ELSEWHERE = ['atLeast', 'id', 'index', 'sentAt', 'sequence', 'author'];
/** A shorter value would match all over a server's words. */
const SHORTEST_BLANKED = 3;
const SHORTEST_INSIDE_WORDS = 8;
/** Enough of a long reply to quote, with room for any secret that starts in the part that is shown. */
const MOST_CHARACTERS = 16_000;

const isInWord = (text: string, at: number, length: number): boolean =>
  /[A-Za-z0-9]/.test(text.charAt(at - 1) + text.charAt(at + length));

const withoutValue = (text: string, value: string): string =>
  text.replaceAll(value, (_, at: number) =>
    value.length < SHORTEST_INSIDE_WORDS && isInWord(text, at, value.length) ? value : '\0',
  );

type ValuesPlan = { readonly target: PlannedTarget; readonly groups: readonly Pick<PlannedGroup, 'writes'>[] };

/** The account of each viewer, and what its steps have captured. A value stays until it is captured again. */
export class ViewerValues {
  /** The viewer's built-in placeholders, and these. */
  readonly placeholders: Placeholders<number>;
  /** The placeholders that are used and that no `capture` names, which a function must therefore return. */
  readonly owedByFunctions: readonly string[];
  readonly #accounts: PlannedTarget['accounts'];
  readonly #captured = new Map<number, Record<string, string>>();

  constructor({ target, groups }: ValuesPlan, builtIn: Placeholders<number>, hasTokens: boolean) {
    const { accounts, steps = [], replies = [], tokens: _, ...rest } = target;
    const known = [...Object.keys(builtIn), ...FILLED_ELSEWHERE].filter((name) => hasTokens || name !== 'token');
    known.push(...capturedBy([...steps, ...replies]));
    const hasFunction = steps.some(({ isFunction }) => isFunction);
    const used = new Set(hasFunction ? placeholdersIn(JSON.stringify([rest, steps, replies, groups])) : []);
    this.owedByFunctions = [...used].filter((name) => !known.includes(name) && !name.startsWith(ACCOUNT));
    this.#accounts = accounts;
    const ofAccount = (accounts?.columns ?? []).map((name, at) => [
      ACCOUNT + name,
      (viewer: number) => this.#row(viewer)[at] ?? '',
    ]);
    const ofSteps = [...capturedBy(steps), ...this.owedByFunctions].map((name) => [
      name,
      (viewer: number) => this.#captured.get(viewer)?.[name] ?? '',
    ]);
    this.placeholders = { ...builtIn, ...Object.fromEntries([...ofAccount, ...ofSteps]) };
  }

  account(viewer: number): Record<string, string> {
    const row = this.#row(viewer);
    return Object.fromEntries(this.#accounts?.columns.map((name, at) => [name, row[at] ?? '']) ?? []);
  }

  captured(viewer: number): Record<string, string> {
    return { ...this.#captured.get(viewer) };
  }

  keep(viewer: number, values: Readonly<Record<string, string>>): void {
    this.#captured.set(viewer, { ...this.#captured.get(viewer), ...values });
  }

  forget(viewer: number): void {
    this.#captured.delete(viewer);
  }

  /** Takes the viewer's own values out of a server's words, even those that are too short for the scrubber. */
  blank(viewer: number, text: string): string {
    return [...this.#row(viewer), ...Object.values(this.captured(viewer))]
      .filter((value) => value.length >= SHORTEST_BLANKED)
      .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
      .sort((a, b) => b.length - a.length)
      .reduce(withoutValue, text.slice(0, MOST_CHARACTERS).replaceAll('\0', ' '))
      .replaceAll('\0', '[hidden]');
  }

  #row(viewer: number): readonly string[] {
    const rows = this.#accounts?.rows;
    return rows?.[Number(this.placeholders.viewer!(viewer)) % rows.length] ?? [];
  }
}
