import type { Audit, Check, Checks, RecordCheck } from '../../contract/driver.ts';
import { BEFORE_WORDS } from '../../contract/evidence.ts';
import type { CheckFigures } from '../../contract/result.ts';
import type { Counter } from './tally.ts';

interface Countable {
  count(counter: Counter, weight: number): void;
}

/** Throws for a sample that could not be judged, which would otherwise pass as not checked. */
export function countCheck(checks: Checks, cell: Countable, name: string, samples: number, sum: number): void {
  if (!Object.hasOwn(checks, name)) throw new Error(`no check named "${name}" is declared`);
  const isInRange = checks[name]!.kind === 'amount' || (sum >= 0 && sum <= samples);
  if (!(Number.isFinite(sum) && samples >= 0 && isInRange))
    throw new Error(`the check "${name}" was given a value that does not fit its kind`);
  cell.count(`check:${name}:samples`, samples);
  cell.count(`check:${name}:sum`, sum);
}

export function checkRecorder(checks: Checks, cell: () => Countable): RecordCheck {
  return (name, value, times = 1) => countCheck(checks, cell(), name, times, Number(value) * times);
}

const MOST_EXPLAINED = 3;

/** Records rules, and keeps the words for the first few breaches of each. Recorders may share that count. */
export function ruleRecorder(
  record: RecordCheck,
  cell: () => Countable,
  explained = new Map<string, number>(),
): Audit['rule'] {
  return (name, holds, explain) => {
    record(name, holds);
    const count = explained.get(name) ?? 0;
    if (holds || count >= MOST_EXPLAINED) return;
    explained.set(name, count + 1);
    cell().count(`cause:breaches:${name}${BEFORE_WORDS}${explain()}`, 1);
  };
}

export function checkFigures({ kind, description = '', predicted }: Check, count: number, sum: number): CheckFigures {
  const ifA = (wanted: Check['kind'], value: number): number | null => (kind === wanted && count > 0 ? value : null);
  return {
    kind,
    description,
    count,
    failed: ifA('rule', count - sum),
    share: ifA('share', sum / count),
    mean: ifA('amount', sum / count),
    total: ifA('amount', sum),
    predicted: predicted ?? null,
  };
}
