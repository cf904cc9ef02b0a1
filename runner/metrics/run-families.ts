import { parseRule } from '../../contract/budget-rule.ts';
import { findFigure } from '../../contract/figure-path.ts';
import type { Family, Labels, Sample } from './family.ts';
import { figureFamilies, type RunView } from './figure-families.ts';

type Read = (view: RunView) => Sample[];

const BY_GATEWAY = ['gateway_delivery_age_seconds', 'gateway_resyncs_total'];
const VERDICTS = ['pass', 'fail', 'inconclusive'] as const;
const BUDGET_STATES = [...VERDICTS, 'pending', 'not_checked'] as const;

const counter = (name: string, help: string, read: Read): Family<RunView> => ({ type: 'counter', name, help, read });
const gauge = (name: string, help: string, read: Read): Family<RunView> => ({ type: 'gauge', name, help, read });

function oneOf(label: string, choices: readonly string[], chosen: string, labels: Labels = {}): Sample[] {
  return choices.map((choice) => [{ ...labels, [label]: choice }, Number(choice === chosen)]);
}

/** A budget that rests on a figure which only the end of the drain settles has not passed before then. */
function isSettledAtEnd(text: string): boolean {
  const rule = parseRule(text);
  return [rule, rule.when ?? rule].some(({ path }) => findFigure(path).declaration.atEnd !== undefined);
}

function budgetStates({ judgement, isFinal }: RunView): Sample[] {
  // A rule that is written twice must still be one series.
  const verdicts = new Map(judgement.budgets.map(({ rule, verdict }) => [rule, verdict]));
  return [...verdicts].flatMap(([rule, verdict]) => {
    const isPending = !isFinal && (verdict === null || (verdict !== 'fail' && isSettledAtEnd(rule)));
    return oneOf('state', BUDGET_STATES, isPending ? 'pending' : (verdict ?? 'not_checked'), { rule });
  });
}

/** Every label's values come from the scenario or from a fixed list, and none from a viewer, topic or server. */
export const RUN_FAMILIES: readonly Family<RunView>[] = [
  gauge('info', 'Names the scenario.', ({ scenarioName }) => [[{ scenario: scenarioName }, 1]]),
  gauge('finished', '1 once the figures are final.', ({ isFinal }) => [[{}, Number(isFinal)]]),
  gauge('verdict', '1 for the verdict. Absent until the run has finished.', ({ isFinal, judgement }) =>
    isFinal ? oneOf('verdict', VERDICTS, judgement.verdict) : [],
  ),
  gauge('budget_state', "1 for each budget's state, on the figures so far.", budgetStates),

  gauge('viewers', 'Viewers connected now.', ({ connected, isFinal }) => [[{}, isFinal ? 0 : connected]]),
  gauge('behind_viewers', 'Viewers that lack an event which was due over a second ago.', ({ behind }) =>
    behind.map(([group, { viewers }]) => [{ group }, viewers]),
  ),
  gauge('behind_max_seconds', 'How far behind the furthest of those viewers is, or 0.', ({ behind }) =>
    behind.map(([group, { worstMs }]) => [{ group }, worstMs / 1000]),
  ),
  ...figureFamilies('group'),
  ...figureFamilies('gateway').filter(({ name }) => BY_GATEWAY.includes(name)),

  counter('requests_total', 'Scheduled requests and writes, by how they ended.', ({ figures }) =>
    Object.entries(figures.requests).flatMap(([request, { count, failed }]): Sample[] => [
      [{ request, outcome: 'succeeded' }, count - (failed ?? 0)],
      [{ request, outcome: 'failed' }, failed ?? 0],
    ]),
  ),
  gauge('check_value', "Each named share, and each named amount's mean.", ({ figures }) =>
    Object.entries(figures.checks).map(([check, { share, mean }]) => [{ check }, share ?? mean]),
  ),
  gauge('component_cpu_cores', 'Cores kept busy in the last second. Absent while it cannot be read.', ({ usage }) =>
    usage.map(([component, { cpu }]) => [{ component }, cpu]),
  ),
  gauge('component_memory_bytes', 'Resident memory now. Absent while it cannot be read.', ({ usage }) =>
    usage.map(([component, { memoryBytes }]) => [{ component }, memoryBytes]),
  ),
  gauge('active_faults', 'Faults that have begun and are not yet healed.', ({ figures: { faults } }) => [
    [{}, faults.filter(({ beganAt, endedAt, error }) => beganAt !== null && endedAt === null && error === null).length],
  ]),
  gauge('generator_saturated', '1 if the generator fell too far behind to offer the load.', ({ figures }) => [
    [{}, Number(figures.generator.saturated)],
  ]),
];
