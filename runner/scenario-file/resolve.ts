import { UsageError } from '../../contract/errors.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { TokenSource } from '../../contract/viewer.ts';
import { Secrets } from '../secrets/secrets.ts';
import { referenceTo, type Variable } from '../secrets/variables.ts';
import { watchedTokens } from '../secrets/watched-tokens.ts';
import type { ResolvedScenario, TargetKindLoader } from '../targets/target.ts';
import { isWithin, type KeyPath, type Problem, problemAt } from '../validation/problem.ts';
import { type Interpreted, interpret } from './interpret.ts';
import { resolveNamedFiles } from './named-files.ts';
import { applyOverrides, type Overrides, withFlags } from './overrides.ts';
import { salvage, type Unreadable } from './salvage.ts';
import { blankScenario, isAlwaysShown, isFigureName } from './shown.ts';
import { describeFindings, type Finding, isMapping, keyLike, type Source, valueAt, withValueAt } from './source.ts';

export interface ResolveOptions {
  /** The kinds of target that a scenario may have. */
  kinds: readonly TargetKindLoader[];
  /** The folder that the scenario's file names are relative to. */
  baseDir: string;
  overrides?: Overrides | undefined;
  /** The name for a scenario that has none. */
  name?: string | undefined;
  /** What the code that built the scenario took from the environment. */
  variables?: readonly Variable[] | undefined;
}

/** Interprets the input by the schema of the first kind of target that claims it. */
async function interpretByKind(input: unknown, loaders: readonly TargetKindLoader[]) {
  const target = valueAt(input, ['target']) ?? valueAt(input, [keyLike('target', input) ?? 'target']);
  const loader = loaders.find(({ claims }) => claims(target));
  if (loader === undefined) throw new Error('No kind of target claims this scenario.');
  const kind = await loader.load();
  const schema = kind.schemaFor(target);
  const interpreted = interpret(input, schema);
  // Another kind is loaded only to explain a mistake, since a key that this schema lacks may be one of its keys.
  const other = interpreted.problems.length > 0 ? await loaders.find((each) => each !== loader)?.load() : undefined;
  if (other === undefined) return { kind, schema, interpreted };
  const otherKind = { schema: other.schemaFor(target), message: kind.otherKindsKeyMessage };
  return { kind, schema, interpreted: interpret(input, schema, otherKind) };
}

/** A message about a value from the environment names the variable, and says nothing of the value. */
function withoutValue(problem: Unreadable, { filled }: Interpreted): Problem {
  const variables = filled.find(({ path }) => isWithin(problem.path, path))?.variables;
  const names = variables?.map(({ name }) => referenceTo(name)).join(' and ');
  return names ? problemAt(problem.path, `with ${names} filled in, it is not ${problem.expected}`) : problem;
}

/** The input with `${NAME}` in each text that took a value from the environment. */
function withReferences({ input, texts, filled }: Interpreted, readByCode: readonly Variable[]): unknown {
  const fromCode = new Secrets();
  for (const variable of readByCode) fromCode.addVariable(variable);
  const templates = new Map(filled.map(({ path, template }) => [path, template]));
  let result = input;
  for (const path of texts.filter((one) => !isAlwaysShown(one))) {
    const text = templates.get(path) ?? String(valueAt(input, path));
    const whole = readByCode.find(({ value }) => value === text);
    const shown = whole ? referenceTo(whole.name) : fromCode.redactKnown(text);
    if (shown !== valueAt(input, path)) result = withValueAt(result, path, shown);
  }
  return result;
}

function withWatchedTokens(scenario: Scenario, secrets: Secrets): Scenario {
  const tokens = valueAt(scenario.target, ['tokens']);
  if (typeof tokens !== 'function') return scenario;
  return { ...scenario, target: { ...scenario.target, tokens: watchedTokens(tokens as TokenSource, secrets) } };
}

/** Turns a scenario as written into one that can run. Throws one `UsageError` that lists all that is wrong with it. */
export async function resolveSource(
  source: Source,
  options: ResolveOptions,
  secrets: Secrets,
): Promise<ResolvedScenario> {
  if (!isMapping(source.input)) {
    const message = 'a scenario is a mapping with at least duration, target and viewers';
    throw new UsageError(describeFindings([...source.findings, { origin: source.origin, message }]));
  }
  const overridden = applyOverrides({ name: options.name ?? 'scenario', ...source.input }, options.overrides ?? {});
  const flagOf = (path: KeyPath): string | undefined =>
    overridden.flags.findLast((flag) => isWithin(path, flag.path) || isNew(path, flag.path))?.origin;
  const isNew = (path: KeyPath, flagPath: KeyPath): boolean =>
    isWithin(flagPath, path) && valueAt(source.input, path) === undefined;
  const locate = ({ path, message }: Problem): Finding => {
    const text = `${path.join('.')}: ${message}`;
    const flag = flagOf(path);
    if (flag) return { origin: flag, message: flag === `--set ${path.join('.')}` ? message : text };
    return { origin: source.origin, line: source.lineOf(path), message: text };
  };

  const { kind, schema, interpreted } = await interpretByKind(overridden.input, options.kinds);
  const parsed = salvage(schema, interpreted.input);
  const folderOf = (path: KeyPath): string => (flagOf(path) ? process.cwd() : options.baseDir);
  const files = resolveNamedFiles(parsed.value, kind.fileKeys, folderOf, secrets);
  const isReadable = ({ path }: Problem): boolean => !parsed.standIns.some((standIn) => isWithin(path, standIn));
  const problemsOf = (scenario: Scenario): Problem[] =>
    kind.problems(scenario, (path) => valueAt(interpreted.input, path) !== undefined).filter(isReadable);
  // A fault of a kind that only another target has was reported and dropped, so it is not also called empty.
  const emptiedFaults = interpreted.problems
    .filter(({ path, message }) => path[0] === 'faults' && message === kind.otherKindsKeyMessage)
    .map(({ path }) => path.slice(0, -1).join());
  const asWritten = problemsOf(files.scenario).filter(({ path }) => !emptiedFaults.includes(path.join()));

  const namesFromEnvironment = interpreted.filled
    .filter(({ path }) => isFigureName(path))
    .map(({ path }) => problemAt(path, 'is in every result, so it cannot come from the environment'));
  const findings = [
    ...source.findings,
    ...overridden.findings,
    ...interpreted.problems.map(locate),
    ...parsed.problems.map((problem) => locate(withoutValue(problem, interpreted))),
    ...[...namesFromEnvironment, ...files.problems.filter(isReadable), ...asWritten].map(locate),
  ];
  const groups = files.scenario.viewers.length;
  if (overridden.viewers !== undefined && overridden.viewers < groups)
    findings.push({ origin: '--viewers', message: `the scenario has ${groups} groups, and each needs a viewer` });

  const scenario = findings.length === 0 ? withFlags({ scenario: files.scenario, kind }, overridden) : files.scenario;
  if (findings.length === 0)
    for (const { path, message } of problemsOf(scenario)) {
      const origin = ['viewers', 'topics,count'].includes(path.join()) ? '--viewers' : '--duration';
      const why = path.at(-1) === 'for' ? ', and the length of a fault or stall is never scaled' : '';
      findings.push({ origin, message: `${path.join('.')}: ${message}${why}` });
    }

  const texts = new Set(interpreted.texts);
  // In an invalid scenario even a budget or a number may hold a secret, so every variable is hidden.
  const secret = interpreted.filled.filter(
    ({ path }) => findings.length > 0 || (texts.has(path) && !isAlwaysShown(path)),
  );
  for (const variable of secret.flatMap((one) => one.variables)) secrets.addVariable(variable);
  for (const credential of blankScenario(scenario).credentials) secrets.addCredential(credential);
  const { redact } = secrets;
  if (findings.length > 0)
    throw new UsageError(describeFindings(findings.map((one) => ({ ...one, message: redact(one.message) }))));

  const referenced = schema.parse(withReferences(interpreted, options.variables ?? []));
  const { shown } = blankScenario(withFlags({ scenario: referenced, kind }, overridden));
  return { scenario: withWatchedTokens(scenario, secrets), kind, shown, redact, secrets };
}
