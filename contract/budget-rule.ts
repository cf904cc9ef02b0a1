import { UsageError } from './errors.ts';
import type { Unit } from './figure-declaration.ts';
import { findFigure } from './figure-path.ts';
import { readBytes, readDurationMs, readNumber, readShare, UnitError } from './units.ts';

export interface Comparison {
  path: string;
  operator: keyof typeof OPERATORS;
  /** In the figure's own unit: milliseconds, a fraction, bytes or a plain number. */
  limit: number;
  unit: Unit;
}

export interface Rule extends Comparison {
  text: string;
  /** Unless this holds, the rule is not checked. */
  when?: Comparison | undefined;
}

const OPERATORS = {
  '<': (value: number, limit: number) => value < limit,
  '<=': (value: number, limit: number) => value <= limit,
  '==': (value: number, limit: number) => value === limit,
  '>=': (value: number, limit: number) => value >= limit,
  '>': (value: number, limit: number) => value > limit,
};

const isOperator = (text: string): text is keyof typeof OPERATORS => Object.hasOwn(OPERATORS, text);

const MEANT_OPERATORS: Record<string, string> = { '=': '==', '===': '==', '=<': '<=', '=>': '>=' };

const LIMIT_READERS: Record<Unit, (text: string) => number> = {
  ms: readDurationMs,
  share: readShare,
  bytes: readBytes,
  count: readNumber,
};

function parseComparison(text: string): Comparison {
  const [path = '', typed, limit, ...more] = text.split(/([<>=!≤≥≠]+)/).map((part) => part.trim());
  if (!path || typed === undefined || !limit)
    throw new UsageError(`"${text}" needs a figure, an operator and a limit, such as deliveryAge.p99 < 1s`);
  if (more.length > 0) throw new UsageError(`"${text}" has more than one operator: write one comparison to a budget`);
  const { unit, name } = findFigure(path);
  const operator = typed.replace('≤', '<=').replace('≥', '>=');
  if (!isOperator(operator))
    throw new UsageError(`${typed} is not an operator: use ${MEANT_OPERATORS[typed] ?? 'one of < <= == >= >'}`);
  try {
    // An earlier release took the limits of these times as plain numbers, and its scenarios and results must still open.
    const isPlainNumber = unit === 'ms' && /^generator\.publishQueue|^checks\./.test(name) && !/(s|min|h)$/.test(limit);
    return { path, operator, limit: LIMIT_READERS[isPlainNumber ? 'count' : unit](limit), unit };
  } catch (error) {
    if (error instanceof UnitError) throw new UsageError(`the limit of ${path}: ${error.message}`);
    throw error;
  }
}

/** Reads `figure operator limit`, with an optional `when` and a second comparison. Throws a `UsageError`. */
export function parseRule(text: string): Rule {
  const [main = '', condition, extra] = text.trim().split(/\swhen(?:\s|$)/i);
  if (extra !== undefined) throw new UsageError(`"${text}" has more than one "when"`);
  const rule = { ...parseComparison(main), text: text.trim() };
  return condition === undefined ? rule : { ...rule, when: parseComparison(condition) };
}

export function holds(value: number, { operator, limit }: Comparison): boolean {
  return OPERATORS[operator](value, limit);
}
