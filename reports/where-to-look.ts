/** Narrows each missed budget down to a time, a group, a gateway, a topic, a cause and the viewers that it wronged. */

import { holds } from '../contract/budget-rule.ts';
import { isSuccessShare } from '../contract/figure-declaration.ts';
import { formatFigure } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { judgeBudget } from './budget.ts';
import { type BudgetRow, isShort, troubledRows, worstFirst } from './budget-rows.ts';
import { causesBehind } from './causes.ts';
import { extentOf } from './extent.ts';
import { readFigure, readFloor } from './figures.ts';
import { aboutLossIn } from './loss.ts';
import { whoWasWronged } from './stories.ts';
import { worstTopic } from './topics.ts';
import { whenItWentWrong, windowSpan } from './when.ts';

export interface Lead {
  /** Of the figure. All the budgets on one figure share a lead. */
  readonly path: string;
  readonly title: string;
  /** What the figure is, and what was asked of it. */
  readonly about: string;
  readonly clues: readonly string[];
  /** These are of the whole run, and stand under the verdict too. */
  readonly causes: readonly string[];
}

const PART_NAMES = {
  windows: 'window',
  groups: 'group',
  gateways: 'gateway',
  addresses: 'address',
  'undisturbed.groups': 'group',
} as const;
type Parts = keyof typeof PART_NAMES;

const ASKED = { '<': 'under', '<=': 'at most', '==': 'exactly', '>=': 'at least', '>': 'over' };

function rankedParts(result: Result, row: BudgetRow, parts: Parts): { name: string; value: number; text: string }[] {
  const names = Object.keys(parts === 'undisturbed.groups' ? result.undisturbed.groups : result[parts]);
  const read = (name: string): number | null => readFigure(result, `${parts}.${name}.${row.figure.localPath}`);
  return worstFirst(names, read, row).map(([name, value]) => {
    const floorMs = readFloor(result, { ...row.figure, path: `${parts}.${name}.${row.figure.localPath}` });
    const [measured, floor] = [formatFigure(value, row.rule.unit), formatFigure(floorMs ?? value, row.rule.unit)];
    return { name, value, text: floor === measured ? measured : `${measured} (floor ${floor})` };
  });
}

function worstParts(result: Result, row: BudgetRow): string[] {
  const kinds: Parts[] =
    row.figure.section === 'undisturbed' ? ['undisturbed.groups'] : ['windows', 'groups', 'gateways', 'addresses'];
  const word = isShort(row) && !isSuccessShare(row.figure.declaration) ? 'Lowest' : 'Worst';
  return kinds.flatMap((parts) => {
    const ranked = rankedParts(result, row, parts);
    const [worst, next] = ranked;
    if (worst === undefined || next === undefined || worst.value === ranked.at(-1)?.value) return [];
    const rest = next.value === 0 && worst.value > 0 ? 'No other had any.' : `Next is ${next.name}, with ${next.text}.`;
    const span = parts === 'windows' ? windowSpan(result, worst.name) : undefined;
    return `${word} ${PART_NAMES[parts]}: ${worst.name}${span === undefined ? '' : ` (${span})`}, with ${worst.text}. ${rest}`;
  });
}

/** Whether the group, gateway or window of a budget was alone in its trouble. */
function otherParts(result: Result, row: BudgetRow): string[] {
  const { section, owner } = row.figure;
  const parts = (Object.keys(PART_NAMES) as Parts[]).find((key) => key.split('.')[0] === section);
  if (parts === undefined) return [];
  const others = rankedParts(result, row, parts)
    .filter(({ name }) => name !== owner)
    .sort((a, b) => a.value - b.value);
  const [first, last] = [others[0], others.at(-1)];
  if (first === undefined || last === undefined) return [];
  const kind = PART_NAMES[parts];
  if (first === last) return [`The other ${kind}, ${first.name}, had ${first.text}.`];
  if (first.value === last.value) return [`Every other ${kind} had ${first.text}.`];
  return [`Every other ${kind} had between ${first.text} (${first.name}) and ${last.text} (${last.name}).`];
}

function about({ checks }: Result, row: BudgetRow): string {
  const { rule, figure, value, verdict } = row;
  const description = figure.name.startsWith('checks.') ? checks[figure.subject ?? '']?.description : undefined;
  const meaning = description ? `The check is: ${description.replace(/\.?$/, '.')}` : figure.declaration.definition;
  const asked = `The budget asks for ${ASKED[rule.operator]} ${formatFigure(rule.limit, rule.unit)}`;
  if (value === null) return `${meaning} ${asked}, and this run could not measure it.`;
  if (verdict === 'inconclusive') return `${meaning} ${asked}, and this run could not settle that.`;
  const isWanted = isShort(row) && figure.declaration.worse === undefined && rule.unit === 'count';
  return `${meaning} ${asked}${isWanted ? ', so this should have happened more often than it did' : ''}.`;
}

function cluesOn(result: Result, row: BudgetRow): string[] {
  const { figure, value, verdict, rule, byDefault } = row;
  const doubt = verdict === 'fail' ? [] : [judgeBudget(result, rule, byDefault).reason ?? []].flat();
  // A value that is within its budget has no worst part that is worth a look.
  if (value === null || (verdict !== 'fail' && holds(value, rule))) return doubt;
  return [
    ...doubt,
    ...aboutLossIn(result, figure),
    ...whenItWentWrong(result, row),
    ...(figure.owner === undefined ? worstParts(result, row) : otherParts(result, row)),
    ...extentOf(result, figure),
    ...(isShort(row) ? [] : [...worstTopic(result, figure), ...whoWasWronged(result, figure)]),
  ];
}

/** A lead for each figure whose budget was missed or could not be settled. Empty for a pass. */
export function whereToLook(result: Result): Lead[] {
  const rows = troubledRows(result);
  return rows
    .filter((row) => rows.find(({ rule }) => rule.path === row.rule.path) === row)
    .map((row) => ({
      path: row.rule.path,
      title: `${row.name}: ${row.measured}${row.verdict === 'fail' ? '' : ' (not settled)'}`,
      about: about(result, row),
      clues: cluesOn(result, row),
      causes: causesBehind(result, row.figure),
    }));
}
