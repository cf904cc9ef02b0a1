import { parseRule } from '../contract/budget-rule.ts';
import { messageOf } from '../contract/errors.ts';
import { RESULT_FORMAT_VERSION, type Result, resultSchema } from '../contract/result.ts';
import { missedTargets } from './headline.ts';
import { percentileCurves } from './percentile-curves.ts';
import { damaged, parseSaved } from './read-saved.ts';

/** Refuses damage that the schema cannot see, which would break a report or be repeated in it as fact. */
function assertConsistent(result: Result): void {
  const { verdict, budgets, run, timeline } = result;
  const hasFailure = budgets.some((budget) => budget.verdict === 'fail');
  const hasDoubt = run.interrupted || budgets.some((budget) => budget.verdict === 'inconclusive');
  if (hasFailure !== (verdict === 'fail') || (hasDoubt && verdict === 'pass'))
    throw damaged(`its verdict is "${verdict}", which the rest of it contradicts`);
  if (timeline.step <= 0) throw damaged('timeline.step is not above zero');
  try {
    for (const { rule } of budgets) parseRule(rule);
    missedTargets(result);
  } catch (error) {
    throw damaged(`a budget cannot be read: ${messageOf(error)}`);
  }
  try {
    percentileCurves(result);
  } catch {
    throw damaged('one of histograms.encoded cannot be decoded');
  }
}

/** Reads the text of a `result.json`. Throws a `UsageError` that says why it cannot be used. */
export function parseResult(text: string): Result {
  const result = parseSaved(text, resultSchema, RESULT_FORMAT_VERSION, 'the result.json of a run');
  assertConsistent(result);
  return result;
}
