import type { Checks } from '../../contract/driver.ts';
import type { RequestLoad } from '../../contract/load-schema.ts';
import { eventWritesOf } from '../../contract/loads.ts';
import type { Group, Topics } from '../../contract/scenario.ts';
import type { Reply } from '../../contract/step-schema.ts';
import type { PlannedStep } from '../../contract/steps.ts';
import type { SharedTarget } from '../../contract/target-schema.ts';
import type { BodyShape } from '../ledger/body-shape.ts';
import type { Schemes } from '../protocols/schemes.ts';
import type { PlannedEncoding } from '../reading/unpack.ts';

/** The contents of the PEM files, since a worker may be on another machine. */
export interface TlsMaterial {
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  readonly servername?: string | undefined;
}

/** A target with no functions and no file names in it. */
export interface PlannedTarget extends Omit<SharedTarget, 'encoding' | 'tls' | 'tokens' | 'decode' | 'state'> {
  /** Left out where the scenario's module brings its own. */
  readonly protocol: string | undefined;
  /** A worker loads one protocol only, so it is told the ports and TLS of the schemes that it may meet. */
  readonly schemes: Schemes;
  /** For each `url`, the IP address to connect to, if not any of its name's. Host, SNI and certificate go by the name. */
  readonly addresses?: readonly (string | undefined)[] | undefined;
  readonly encoding?: PlannedEncoding | undefined;
  readonly tls: TlsMaterial | undefined;
  readonly tokens: readonly string[] | undefined;
  readonly accounts?: Accounts | undefined;
  readonly steps?: readonly PlannedStep[] | undefined;
  readonly replies?: readonly Reply[] | undefined;
}

export interface Accounts {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly string[])[];
  /** Whether several viewers may have one account at once. */
  readonly areShared?: boolean;
}

/** Where a worker finds the functions that a plan cannot carry. */
export type CodeReference =
  /** Code that comes with Grandstand. Its module exports `viewerCode`, which is given the name and the flaw. */
  | { readonly builtIn: string; readonly moduleUrl: string; readonly flaw: string | undefined }
  | { readonly scenarioFile: string };

export interface PlannedGroup extends Omit<Group, 'at' | 'after'> {
  /** When each wave of arrivals begins. The group's viewers are shared out among them. */
  readonly wavesAtMs: readonly number[];
}

/** Request load and named checks. Viewers' writes are with their groups. */
export interface PlannedLoad {
  readonly requests: readonly RequestLoad[];
  readonly checks: Checks;
  /** What a driver's URLs are relative to. */
  readonly baseUrl?: string | undefined;
  /** How long the target holds a change by design before it sends it. */
  readonly heldMs?: number | undefined;
  /** The workload's own settings, which are passed to its driver. */
  readonly options?: unknown;
}

/**
 * How the run knows what was published: from its own `authors` (the publisher, and viewers that write), from the `log`
 * of a target that publishes by itself, or from the `sightings` of its viewers.
 */
export type Origin = 'authors' | 'log' | 'sightings';

/** All that a worker needs to know, as plain data. Times count from the start of the run. */
export interface Plan {
  readonly runId: string;
  readonly seed: number;
  readonly durationMs: number;
  readonly drainMs: number;
  readonly joinTimeoutMs: number;
  readonly workers: number;
  /**
   * The workers far outnumber the cores. Waking each for a join or two would then cost several times the join, so
   * they take their viewers one worker after another, each on one URL, and look up from their work less often.
   */
  readonly crowded?: boolean;
  /** Workers tell the controller of each step and message, and it tells them when the load begins and ends. */
  readonly traced?: boolean;
  /** Local addresses that viewers take turns to connect from. With none, the kernel chooses. */
  readonly sourceAddresses: readonly string[];
  readonly groups: readonly PlannedGroup[];
  readonly topics: Topics;
  readonly target: PlannedTarget;
  readonly origin: Origin;
  /** Set if the run has a publisher. `subject` is the NATS subject or MQTT topic, with `{{topic}}` in it. */
  readonly publisher: { readonly authors: number; readonly subject: string | undefined } | undefined;
  /** The publisher's first, if there is one, and then those of `eventWritesOf(groups)`. */
  readonly bodies: readonly BodyShape[];
  /** Whether messages carry a sequence. */
  readonly sequenced: boolean;
  readonly code: CodeReference | undefined;
  readonly load?: PlannedLoad | undefined;
}

export function hasViewerAuthors({ groups }: Pick<Plan, 'groups'>): boolean {
  return eventWritesOf(groups).length > 0;
}

export function keepsOneTopic({ topics = 1, switchEvery }: Pick<Group, 'topics' | 'switchEvery'>): boolean {
  return topics === 1 && switchEvery === undefined;
}

/** How often a worker looks at its timers, and how often it and the controller tell each other their news. */
export function cadenceOf({ crowded }: Pick<Plan, 'crowded'>): { beatMs: number; newsMs: number } {
  return crowded ? { beatMs: 250, newsMs: 1000 } : { beatMs: 25, newsMs: 250 };
}

export function topicName(plan: Pick<Plan, 'topics' | 'runId'>, topic: number): string {
  return plan.topics.name.replaceAll('{{index}}', String(topic + 1)).replaceAll('{{runId}}', plan.runId);
}

export function topicNames(plan: Pick<Plan, 'topics' | 'runId'>): string[] {
  return Array.from({ length: plan.topics.count }, (_, topic) => topicName(plan, topic));
}

/** A cohort is the viewers of one group on one endpoint, which is an entry of `target.url`. Tallies are kept for each. */
export function cohortOf(plan: Pick<Plan, 'groups'>, group: number, endpoint: number): number {
  return endpoint * plan.groups.length + group;
}

export function splitCohort(plan: Pick<Plan, 'groups'>, cohort: number): { group: number; endpoint: number } {
  return { group: cohort % plan.groups.length, endpoint: Math.floor(cohort / plan.groups.length) };
}
