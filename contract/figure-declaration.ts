/** What is declared about a figure. The tallies, the budget judge, every report and /metrics read this. */

export type Unit = 'ms' | 'share' | 'bytes' | 'count';

/** A `latency` is a count and percentiles, with a floor. `percentiles` has no floor. */
export type Kind = 'number' | 'nullable' | 'latency' | 'percentiles';

/** A count of 0 means something only if one of `anyOf` is above 0. `lack` says what is missing otherwise. */
export interface Samples {
  readonly anyOf: readonly string[];
  readonly lack: string;
}

export interface RequestOrCheck {
  readonly kind?: string;
  readonly ownWrites?: { readonly checked: number };
}

export interface Traits {
  /** The tally's counter that it is the sum of. */
  readonly counter?: string;
  /** The tally's series that holds a latency's samples. */
  readonly series?: string;
  /** What the run must be able to see. Without that, a counted figure is null. */
  readonly requires?: 'sequences' | 'switches' | 'publishes' | 'gaps' | 'slowDrops' | 'silences' | 'tls';
  /** Results of earlier releases lack it, and open with it as not measured. */
  readonly isAdded?: true;
  /** The run's end settles it, so a budget on it has not passed before then. With `only`, it has no value until then. */
  readonly atEnd?: 'settled' | 'only';

  /** The default is `more`. With `any`, it counts defects, and a single one is worse than none. */
  readonly worse?: 'more' | 'less' | 'any' | 'neither';
  /**
   * How the generator can move a time. Its `lag` puts the truth between the floor and the value. A `publish` also holds
   * a wait in the publisher's queue, and an `age` holds that wait and the error between two clocks. A `recovery` has no
   * floor, so it may be off by the worst lag and the clock error.
   */
  readonly error?: 'lag' | 'publish' | 'age' | 'recovery';
  /**
   * When a generator that fell behind excuses a miss. By default it does, and with `never` it does not. The others
   * excuse it only in a run where viewers switched topics, or where some of the load was never offered. A figure that is
   * the `generatorsOwn` is not held against the target in any run.
   */
  readonly excuse?: 'never' | 'withSwitches' | 'withUnofferedLoad' | 'generatorsOwn';
  /** Offering less load than planned cannot lower it, and so does not excuse a value that is too low. */
  readonly isIndependentOfLoad?: true;
  /** What it needs samples of, among the same viewers and in the same part of the run. */
  readonly needs?: Samples;
  /** What it also needs samples of, anywhere in the run. */
  readonly needsInRun?: Samples;
  /** Why it can be null, and how to get it measured. */
  readonly whyNull?: string;

  /** Its default budget of 0 applies in every run, in a run that measured it, or while nothing is broken on purpose. */
  readonly mustBeZero?: 'always' | 'ifMeasured' | 'undisturbed';
  /** Which requests or named checks have that default, if not all do. */
  readonly appliesTo?: (entry: RequestOrCheck) => boolean;
  /** The share beside it that says the same, so that a budget on either replaces the default. */
  readonly successShare?: string;

  /** It is one of the few that open a report. */
  readonly isHeadline?: true;
  /** It stands out when it is above 0, as defects and counts that must always be 0 do anyway. */
  readonly isHighlighted?: true;
  /** Reports leave it out of a run in which this other figure is null. */
  readonly shownWith?: string;
  /** `compare` looks at it unless told otherwise. For a latency, this lists the percentiles. */
  readonly compared?: true | readonly string[];
  /** The key of the result's `causes` that explains it. */
  readonly causes?: 'connectFailures' | 'disconnects' | 'snapshotFailures' | 'publishFailures';
  /** Its name in /metrics, less the prefix, with a label where several figures share a name. */
  readonly metric?: string;
}

export interface Declaration extends Traits {
  readonly kind: Kind;
  readonly unit: Unit;
  readonly label: string;
  /** One sentence. */
  readonly definition: string;
}

/** A misspelt trait must not compile, or a figure could silently lose its default budget. */
type Exact<Given> = Given & Record<Exclude<keyof Given, keyof Traits>, never>;

/** Makes a function that declares figures of one kind and unit. It keeps literal types, which the result's come from. */
export function declarer<Of extends Kind>(kind: Of, unit: Unit) {
  return <const Given extends Traits = Record<never, never>>(
    label: string,
    definition: string,
    traits?: Exact<Given>,
  ) => ({ kind, unit, label, definition, ...traits }) as Declaration & Given & { kind: Of };
}

/** Whether it is the share of attempts that went well, whose complement is what counts: 95% is five times worse than 99%. */
export const isSuccessShare = ({ unit, worse }: Declaration): boolean => unit === 'share' && worse === 'less';

/** Turns a table keyed by dotted paths into nested objects. `wrap` makes a value of each inner object. */
export function nest<Value>(
  entries: readonly (readonly [path: string, value: Value])[],
  wrap: (members: Record<string, Value>) => Value,
): Record<string, Value> {
  const nested: Record<string, Value> = {};
  for (const [path, value] of entries) {
    const [key = path] = path.split('.');
    nested[key] ??= key === path ? value : wrap(nest(entriesBelow(entries, key), wrap));
  }
  return nested;
}

export function entriesBelow<Value>(entries: readonly (readonly [string, Value])[], prefix: string): [string, Value][] {
  return entries.flatMap(([path, value]): [string, Value][] =>
    path.startsWith(`${prefix}.`) ? [[path.slice(prefix.length + 1), value]] : [],
  );
}
