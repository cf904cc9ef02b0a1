import { parseRule, type Rule } from '../contract/budget-rule.ts';
import { formatCount } from '../contract/format.ts';
import type { Measurements } from '../contract/result.ts';
import { readFigure } from './figures.ts';

export interface DefaultBudget {
  readonly rule: Rule;
  /** Which of the scenario's own budgets lifts it, where, and what the figure came to there. */
  readonly waiver?: string;
}

/** A figure that must be 0. */
interface Demand {
  readonly figure: string;
  readonly scope: '' | 'undisturbed.';
  /** The groups that have the figure in that scope. */
  readonly groups: readonly string[];
}

const ALWAYS = [
  'viewers.failed',
  'deliveries.lost',
  'deliveries.duplicated',
  'deliveries.reordered',
  'deliveries.misrouted',
  'deliveries.corrupted',
  'wrongState',
];
/** These are null in a scenario that has nothing of the kind, and then nothing is left unchecked. */
const WHERE_PRESENT = ['silences', 'switches.failed'];
const OF_THE_RUN = ['httpLoad.errors', 'system.foldDivergences', 'system.logMismatches', 'system.crashes'];
/** A quick recovery would hide these, so they must not happen at all while nothing is broken. */
const UNDISTURBED = ['events.refused', 'resyncs.gap', 'disconnects'];

function demandsOf(measurements: Measurements): Demand[] {
  const { groups, undisturbed, requests, checks } = measurements;
  const isPresent = (figure: string): boolean => readFigure(measurements, figure) !== null;
  const demands = (figures: readonly string[], scope: Demand['scope'], parts: object = {}): Demand[] =>
    figures.map((figure) => ({ figure, scope, groups: Object.keys(parts) }));
  const ofRequests = Object.entries(requests).flatMap(([name, { ownWrites }]) => [
    `requests.${name}.failed`,
    ...(ownWrites.checked > 0 ? [`requests.${name}.ownWrites.missed`] : []),
  ]);
  const ofChecks = Object.entries(checks).flatMap(([name, { kind }]) =>
    kind === 'rule' ? `checks.${name}.failed` : [],
  );
  return [
    ...demands([...ALWAYS, ...WHERE_PRESENT.filter(isPresent)], '', groups),
    ...demands(UNDISTURBED, 'undisturbed.', undisturbed.groups),
    ...demands(ofRequests, 'undisturbed.'),
    ...demands([...ofChecks, ...OF_THE_RUN.filter(isPresent)], ''),
  ];
}

/** Whether a budget is as strict as the default. */
function allowsNone({ path, operator, limit }: Rule): boolean {
  if (path.endsWith('.successRate')) return limit >= 1 && !operator.startsWith('<');
  return operator === '<' ? limit <= 1 : limit < 1 && !operator.startsWith('>');
}

const zero = (path: string): DefaultBudget => ({ rule: parseRule(`${path} == 0`) });

function waived(path: string, by: readonly Rule[], where: string, count: number | null): DefaultBudget {
  const names = by.map(({ text }) => `"${text}"`).join(' and ');
  return {
    ...zero(path),
    waiver: `waived by ${names}${where}${count === null ? '' : `; it came to ${formatCount(count)}`}`,
  };
}

/** The parts of the run that `undisturbed` leaves out, in words. */
function disturbedParts({ faults, groups, undisturbed }: Measurements): string[] {
  const linked = Object.keys(groups).filter((name) => !Object.hasOwn(undisturbed.groups, name));
  return [
    ...(faults.length > 0 ? ['during faults'] : []),
    ...(linked.length > 0 ? [`in groups with a link (${linked.join(', ')})`] : []),
  ];
}

/** The first that the scenario has of these takes the default's place: the whole, `undisturbed`, groups, `during`. */
function budgetsFor(measurements: Measurements, demand: Demand, own: readonly Rule[]): DefaultBudget[] {
  const { figure, scope, groups } = demand;
  const path = scope + figure;
  const read = (at: string): number | null => readFigure(measurements, at);
  const names = [figure, figure.replace(/^(requests\..+)\.failed$/, '$1.successRate')];
  const ownIn = (...prefixes: string[]): Rule[] =>
    own.filter((rule) => prefixes.some((prefix) => names.some((name) => rule.path === prefix + name)));
  const isLooser = (rules: readonly Rule[]): boolean => rules.length > 0 && !rules.some(allowsNone);

  const whole = ownIn('', scope);
  if (whole.length > 0) return isLooser(whole) ? [waived(path, whole, '', read(path))] : [];

  const calm = ownIn('undisturbed.');
  const parts = disturbedParts(measurements);
  if (calm.length > 0 && parts.length > 0) {
    const total = read(path);
    const outside = total === null ? null : total - (read(`undisturbed.${figure}`) ?? 0);
    return [waived(path, calm, ` ${parts.join(' and ')}`, outside)];
  }

  const byGroup = groups.map((group) => {
    const [ofGroup, rules] = [
      `${scope}groups.${group}.${figure}`,
      ownIn(`groups.${group}.`, `${scope}groups.${group}.`),
    ];
    return { ofGroup, rules };
  });
  if (byGroup.some(({ rules }) => isLooser(rules))) {
    return byGroup.flatMap(({ ofGroup, rules }) => {
      if (rules.length === 0) return zero(ofGroup);
      return isLooser(rules) ? waived(ofGroup, rules, '', read(ofGroup)) : [];
    });
  }

  const during = ownIn('windows.during.');
  if (scope === '' && measurements.faults.length > 0 && isLooser(during)) {
    const inFaults = `windows.during.${figure}`;
    return [
      zero(`windows.before.${figure}`),
      waived(inFaults, during, '', read(inFaults)),
      zero(`windows.after.${figure}`),
    ];
  }
  return [zero(path)];
}

/** The budgets that apply beside the scenario's own, and those that its own have lifted. */
export function defaultBudgets(measurements: Measurements, own: readonly Rule[]): DefaultBudget[] {
  return demandsOf(measurements).flatMap((demand) => budgetsFor(measurements, demand, own));
}
