import type { Scenario } from '../../contract/scenario.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import type { GatewayRules, ScriptedEvent } from '../../runner/targets/target-outline.ts';
import type { UnitCosts } from './unit-costs.ts';

/** Where the gateways run, and who the viewers are. */
export type Layout =
  /** A deployment: a core and a link for each gateway, and viewers who bring their own machines. */
  | { readonly kind: 'dedicated'; readonly gateways: number; readonly bytesPerSecond: number }
  /** A run on one machine: the gateways and the generator's workers share its cores. */
  | { readonly kind: 'shared'; readonly gateways: number; readonly workers: number; readonly cores: number };

/** Some gateways are killed together, and started again. */
export interface Outage {
  readonly atMs: number;
  readonly forMs: number;
  /** The gateways are numbered from 0. */
  readonly gateways: readonly number[];
}

/** All that a simulation needs, as plain data. */
export interface Model {
  readonly plan: Pick<Plan, 'groups' | 'seed' | 'durationMs' | 'drainMs' | 'joinTimeoutMs'>;
  readonly scenario: Pick<Scenario, 'windows' | 'generator'>;
  readonly events: readonly ScriptedEvent[];
  readonly eventsPerSecond: number;
  readonly outages: readonly Outage[];
  readonly layout: Layout;
  readonly costs: UnitCosts;
  readonly hasSnapshots: boolean;
  readonly rules: GatewayRules | undefined;
}

/** What the model leaves out. The list is shown with every modelled figure. */
export const LEFT_OUT: readonly string[] = [
  'The origin, the broker and the load balancer, which are taken to keep up and to spread viewers evenly.',
  "The network: distance, packet loss and TCP's own delays. TLS costs only what it cost in the calibration.",
  'Whatever gets dearer with size: garbage collection, cache misses and kernel tables.',
  'The saving when a gateway that is behind sends several events in one write, so overload looks worse than it is.',
  "A process's first seconds, in which its code is still being compiled.",
  'The time that a killed gateway takes to start again.',
  'Bugs. Order, duplicates, gaps and final state are never checked by a model.',
];
