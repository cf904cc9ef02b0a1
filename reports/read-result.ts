import { parseRule } from '../contract/budget-rule.ts';
import { messageOf, UsageError } from '../contract/errors.ts';
import { RESULT_FORMAT_VERSION, type Result, resultSchema } from '../contract/result.ts';
import { missedTargets } from './headline.ts';
import { percentileCurves } from './percentile-curves.ts';

const damaged = (why: string): UsageError => new UsageError(`it is damaged: ${why}`);

/** What the schema cannot see, and a report would trip over or repeat as fact. */
function checkMeaning(result: Result): void {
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
  let json: { formatVersion?: unknown; scenario?: object } | null;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`it is not JSON in UTF-8, or it was cut short (${messageOf(error)})`);
  }
  const version = json?.formatVersion;
  if (version === undefined) throw new UsageError('it has no formatVersion, so it is not the result.json of a run');
  if (typeof version === 'number' && version > RESULT_FORMAT_VERSION) {
    throw new UsageError(
      `it is in format ${version}, and this Grandstand reads format ${RESULT_FORMAT_VERSION}. Use a newer Grandstand.`,
    );
  }
  const parsed = resultSchema.safeParse(json);
  if (!parsed.success) {
    const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw damaged(issues.slice(0, 3).join('; ') + (issues.length > 3 ? `; and ${issues.length - 3} more` : ''));
  }
  checkMeaning(parsed.data);
  // The schema would reorder the scenario's keys, and a report made again should be the same report.
  return { ...parsed.data, scenario: { ...json?.scenario, ...parsed.data.scenario } };
}
