import { parseRule, type Rule } from '../contract/budget-rule.ts';
import type { Declaration } from '../contract/figure-declaration.ts';
import { declarationsIn, FIGURES, PUBLISH_FIGURES, VIEWER_FIGURES } from '../contract/figures.ts';
import { formatCount } from '../contract/format.ts';
import type { Measurements } from '../contract/result.ts';
import { readFigure } from './figures.ts';
import { cannotHappen } from './lack-of-samples.ts';

export interface DefaultBudget {
  readonly rule: Rule;
  /** Which of the scenario's own budgets lifts it, where, and what the figure came to there. */
  readonly waiver?: string;
}

/** A figure that must be 0. */
interface ZeroFigure {
  readonly figure: string;
  readonly declaration: Declaration;
  readonly scope: '' | 'undisturbed.';
  /** The groups that have the figure in that scope. */
  readonly groups: readonly string[];
}

function zeroFiguresOf(measurements: Measurements): ZeroFigure[] {
  const ifZero = (figure: string, declaration: Declaration): ZeroFigure[] => {
    const { mustBeZero } = declaration;
    if (mustBeZero === undefined || (mustBeZero === 'ifMeasured' && readFigure(measurements, figure) === null))
      return [];
    if (cannotHappen(measurements, figure) !== undefined) return [];
    const isUndisturbed = mustBeZero === 'undisturbed';
    const { groups } = isUndisturbed ? measurements.undisturbed : measurements;
    const scope = isUndisturbed ? 'undisturbed.' : '';
    return [{ figure, declaration, scope, groups: figure in VIEWER_FIGURES ? Object.keys(groups) : [] }];
  };
  const ofEach = (section: 'requests' | 'checks'): ZeroFigure[] =>
    Object.entries(measurements[section]).flatMap(([subject, entry]) =>
      declarationsIn(FIGURES)
        .filter(([name, { appliesTo }]) => name.startsWith(`${section}.`) && (appliesTo?.(entry) ?? true))
        .flatMap(([name, declaration]) => ifZero(name.split('*').join(subject), declaration)),
    );
  const scoped = { ...PUBLISH_FIGURES, ...VIEWER_FIGURES };
  const ofRun = declarationsIn(FIGURES).filter(([name]) => !(name in scoped || name.includes('*')));
  return [
    ...declarationsIn(scoped)
      .flatMap((entry) => ifZero(...entry))
      .sort((a, b) => a.scope.localeCompare(b.scope)),
    ...ofEach('requests'),
    ...ofEach('checks'),
    ...ofRun.flatMap((entry) => ifZero(...entry)),
  ];
}

/** Whether a budget is as strict as the default. */
function allowsNone({ unit, operator, limit }: Rule): boolean {
  if (unit === 'share') return limit >= 1 && !operator.startsWith('<');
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

/**
 * A scenario's own budget on the figure takes the default's place. One on the whole run is looked for first, then one on
 * `undisturbed`, then those on groups, and last one on the window `during`.
 */
function budgetsFor(measurements: Measurements, zeroFigure: ZeroFigure, own: readonly Rule[]): DefaultBudget[] {
  const { figure, scope, groups } = zeroFigure;
  const path = scope + figure;
  const read = (at: string): number | null => readFigure(measurements, at);
  const names = [figure, figure.replace(/\w+$/, (key) => zeroFigure.declaration.successShare ?? key)];
  const ownIn = (...prefixes: string[]): Rule[] =>
    own.filter((rule) => prefixes.some((prefix) => names.some((name) => rule.path === prefix + name)));
  const isLooser = (rules: readonly Rule[]): boolean => rules.length > 0 && !rules.some(allowsNone);

  const whole = ownIn('', scope);
  if (whole.length > 0) return isLooser(whole) ? [waived(path, whole, '', read(path))] : [];

  const ofUndisturbed = ownIn('undisturbed.');
  const parts = disturbedParts(measurements);
  if (ofUndisturbed.length > 0 && parts.length > 0) {
    const total = read(path);
    const outside = total === null ? null : total - (read(`undisturbed.${figure}`) ?? 0);
    return [waived(path, ofUndisturbed, ` ${parts.join(' and ')}`, outside)];
  }

  const byGroup = groups.map((group) => ({
    ofGroup: `${scope}groups.${group}.${figure}`,
    rules: ownIn(`groups.${group}.`, `${scope}groups.${group}.`),
  }));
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
  return zeroFiguresOf(measurements).flatMap((zeroFigure) => budgetsFor(measurements, zeroFigure, own));
}
