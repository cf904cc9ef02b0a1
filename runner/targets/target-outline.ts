import type { TagTimes } from '../../loadgen/plan/plan-groups.ts';

/** What sizing, the memory forecast and the capacity model need to know of a target before anything is started. */
export interface TargetOutline {
  /** Such as `websocket`. Costs that were measured on one target say nothing of a target with another name. */
  readonly name: string;
  /** Where viewers connect. It is empty if the run starts the target, and so chooses the addresses. */
  readonly urls: readonly string[];
  /** `connections` is the most that one worker should open. */
  readonly snapshots: { readonly urls: readonly string[]; readonly connections: number } | undefined;
  /** The URLs that viewers call to log in. */
  readonly stepUrls?: readonly string[];
  /** The most that `publish.size` may be. */
  readonly maxEventBytes: number;
  readonly maxSilenceMs?: number | undefined;
  /** Whether each viewer that has left keeps its place in its worker's tables until the run ends. */
  readonly keepsPlaces: boolean;
  /** How many authors publish on each topic. */
  readonly authors: number;
  readonly publisherConnectsByTopic?: boolean;
  /** Whether each topic is one user's, so that `--viewers` scales the topics too. */
  readonly topicsFollowViewers?: boolean | undefined;
  /** The audience that the scenario's design targets are for. */
  readonly designViewers?: number | undefined;
  /** This is set if the run starts the target on its own machine. */
  readonly launch?: Launch | undefined;
  /** The components that the scenario declares and whose CPU and memory can be read. */
  readonly components?: readonly string[];
  /** The proxies that the run starts, and whether viewers connect through one of them. */
  readonly proxies?: { readonly count: number; readonly carryViewers: boolean };
  readonly gatewayRules?: GatewayRules;
  /** Something in the target that the capacity model has no part for. */
  readonly unmodelled?: string | undefined;
  /** How many processes or URLs the viewers are spread over, given how many viewers one process has files for. */
  gateways(viewersPerProcess: number): number;
}

export interface Launch {
  /** How messages refer to what is started. */
  readonly name: string;
  /** The scenario key that sets the number of gateways. */
  readonly gatewaysKey: string;
  readonly processesBesideGateways: number;
  /** How many copies of each event are kept in memory, beside those of the workers. */
  readonly eventCopies: number;
  /** A sentence that says how to run the target where other hosts can reach it. */
  readonly howToServe: string;
}

/** How the gateways treat snapshots and slow viewers, for a target whose workings are known. */
export interface GatewayRules {
  readonly cacheLifeMs: number;
  /** How much a viewer may leave unread, and for how long, before it is evicted. */
  readonly unread: { readonly bytes: number; readonly ms: number };
  /** The longest that something sent waits for the ping that will time it. */
  readonly pingWithinMs: number;
  /** How long a viewer at the byte bound has to read some of it. */
  readonly fullGraceMs: number;
}

/** What a run would publish to its first topic. */
export interface Script {
  readonly events: readonly ScriptedEvent[];
  readonly tagTimes: TagTimes;
}

export interface ScriptedEvent {
  readonly dueAtMs: number;
  readonly tag: string | undefined;
  readonly isCorrection: boolean;
}
