/** What passes between the launcher and the engine's and gateways' processes. */
import type { ComponentReport } from '../../contract/stack.ts';
import type { WorkloadName } from '../../contract/target-schema.ts';
import type { UnreadBound } from '../../contract/workload.ts';

/** Each process gets its settings as JSON, in its one argument. */
export interface ComponentSettings {
  readonly host: string;
  readonly port: number;
  readonly natsUrls: string[];
  readonly workload: WorkloadName;
  readonly flaw: string | undefined;
}

export interface EngineSettings extends ComponentSettings {
  readonly replicas: number;
}

export interface GatewaySettings extends ComponentSettings {
  readonly unread: UnreadBound;
}

export type ComponentMessage =
  | { readonly type: 'ready'; readonly uWebSockets: string | undefined }
  | { readonly type: 'report'; readonly report: ComponentReport };
