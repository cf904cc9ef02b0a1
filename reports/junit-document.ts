/** The JUnit format, for a run and for a comparison. */

import { type Markup, markup } from './markup.ts';

export interface Case {
  readonly name: string;
  readonly outcome: 'failure' | 'error' | 'skipped' | undefined;
  readonly message: string;
  /** Lines that follow the message in the body of a failure. */
  readonly clues?: readonly string[] | undefined;
}

/** An inconclusive case is an error and never a skip, since CI shows a skip as green. */
export const OUTCOMES = { pass: undefined, fail: 'failure', inconclusive: 'error' } as const;

export interface Suite {
  readonly suite: string;
  readonly startedAt: string;
  readonly elapsedMs: number;
  readonly cases: readonly Case[];
  readonly notes: readonly string[];
}

function caseElement({ name, outcome, message, clues = [] }: Case, suite: string): Markup {
  const detail =
    outcome === undefined
      ? markup`<system-out>${message}</system-out>`
      : markup`<${outcome} message="${message}">${message}${clues.map((clue) => markup`\n${clue}`)}</${outcome}>`;
  return markup`    <testcase classname="${suite}" name="${name}" time="0">${detail}</testcase>\n`;
}

export function junitDocument({ suite, startedAt, elapsedMs, cases, notes }: Suite): string {
  const count = (outcome: Case['outcome']): number => cases.filter((item) => item.outcome === outcome).length;
  const totals = markup`tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" time="${(elapsedMs / 1000).toFixed(3)}"`;
  // Jenkins's xUnit plugin refuses a file that has `skipped` on the outer element.
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="grandstand" ${totals}>
  <testsuite name="${suite}" ${totals} skipped="${count('skipped')}" timestamp="${startedAt.slice(0, 19)}">
${cases.map((item) => caseElement(item, suite))}    <system-out>${notes.map((note) => markup`${note}\n`)}</system-out>
  </testsuite>
</testsuites>
`.text;
}
