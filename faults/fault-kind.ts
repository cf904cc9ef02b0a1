import type { z } from 'zod';
import type { FaultSpec } from '../contract/fault-schema.ts';
import type { Component } from './component.ts';
import type { FaultAction } from './fault.ts';
import type { Impairment, ImpairmentContext } from './proxy/impairment.ts';
import type { Step } from './step.ts';

/** The words by which a scenario names a target's parts. */
export interface PartNames {
  /** The kinds of component. */
  readonly components: readonly string[];
  /** Those kinds whose instances stand in for one another, and so can be restarted in turn. */
  readonly replicated: readonly string[];
  /** The names of the links, each of which stands for the links of several alike clients. */
  readonly routes: readonly string[];
  /** Whether the fault with this key can act on these components. Left out, every fault can act on all. */
  canTake?(key: string, components: string): boolean;
}

/** Gives a random whole number from `low` up to but not including `high`. */
export type Between = (low: number, high: number) => number;

/** What `chaos` offers a kind of fault to draw its amount with. Kinds with the same unit share one random number. */
export type Amounts = Record<'percent' | 'timeMs' | 'bytesPerSecond', Between>;

/** One fault that `chaos` may choose. `value` is the value of its kind's key. */
export interface Candidate<Value> extends Partial<Pick<FaultSpec, 'for' | 'which' | 'on'>> {
  readonly value: Value;
}

/** A candidate for each link. A lone link needs no name. */
export function onEachRoute<Value>(candidate: Candidate<Value>, { routes }: PartNames): Candidate<Value>[] {
  return routes.map((on) => (routes.length > 1 ? { ...candidate, on } : candidate));
}

interface BaseKind<Schema extends z.ZodType> {
  /** The schema of its key, with the key's description. */
  schema(names: PartNames): Schema;
  /** Set if it may have no `for`. */
  readonly mayBeInstant?: true;
  /** Set if it acts on every subject when `which` is left out. Otherwise the seed chooses one. */
  readonly defaultsToAll?: true;
  /** What is wrong with a value that the schema accepts, if anything. */
  problem?(value: z.output<Schema>): string | undefined;
  /** Its candidates for `chaos`, or `eachComponent` for one for each kind of component. Left out, it is never drawn. */
  readonly draw?: 'eachComponent' | ((amounts: Amounts, names: PartNames) => Candidate<z.output<Schema>>[]);
}

/** A fault on the components that its value names. */
export interface ComponentFault<Value = string> extends BaseKind<z.ZodType<Value, Value>> {
  readonly on: 'components';
  /** The commands that it needs of a component that the run does not start. */
  readonly commands: readonly ('kill' | 'start' | 'pause' | 'resume')[];
  action(components: readonly Component[], spec: FaultSpec): FaultAction;
}

/** A fault on the connections that go through proxies. */
export interface LinkFault<Schema extends z.ZodType = z.ZodType> extends BaseKind<Schema> {
  readonly on: 'links';
  /** Writes its value for a report. Left out, the value is the name of the link, which otherwise `on` gives. */
  amount?(value: z.output<Schema>): string;
  /** Why it may have had no effect and what to do, where that is not for lack of traffic. */
  readonly whyIdle?: string;
  impairment(value: z.output<Schema>, context: ImpairmentContext): Impairment;
}

/** The link that a fault names, if it names one. */
export function routeOf(spec: FaultSpec, { key, kind }: KeyedKind<LinkFault>): string | undefined {
  return kind.amount === undefined ? String(spec[key]) : spec.on;
}

/** A fault whose value is the user's own command or call. It needs nothing of the target, and `undo` heals it. */
export interface StepFault<Schema extends z.ZodType<Step> = z.ZodType<Step>> extends BaseKind<Schema> {
  readonly on: 'steps';
  name(value: z.output<Schema>): string;
}

/** One kind of fault: its key's schema and validation, how `chaos` draws it, and how it is applied and healed. */
export type FaultKind = ComponentFault<string | string[]> | LinkFault | StepFault;

/** The kinds of fault that a target supports, by their keys, and the names of its parts. */
export interface FaultCatalog extends PartNames {
  readonly kinds: Readonly<Record<string, FaultKind>>;
}

/** A kind of fault with the key that names it. */
export interface KeyedKind<Kind extends FaultKind = FaultKind> {
  readonly key: string;
  readonly kind: Kind;
}

/** The kinds that a fault names. A valid fault names exactly one. */
export function kindsIn(spec: FaultSpec, { kinds }: FaultCatalog): KeyedKind[] {
  return Object.entries(kinds).flatMap(([key, kind]) => (spec[key] === undefined ? [] : { key, kind }));
}

export function kindOf(validSpec: FaultSpec, catalog: FaultCatalog): KeyedKind {
  return kindsIn(validSpec, catalog)[0]!;
}
