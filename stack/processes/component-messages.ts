/** What passes between the launcher and the engine's and gateways' processes. */
import type { ComponentReport } from '../../stack-api/component-report.ts';
import type { UnreadBound } from '../../stack-api/workload.ts';
import type { RunOutline } from './workload-setting.ts';

/** Each process gets its settings as JSON, in its one argument. */
export interface ComponentSettings {
  readonly host: string;
  readonly port: number;
  readonly natsUrls: string[];
  readonly workload: string;
  readonly flaw: string | undefined;
}

/** For the engine, and for any other service of the workload. */
export interface EngineSettings extends ComponentSettings {
  readonly service: string;
  readonly replicas: number;
  readonly redisUrl: string | undefined;
  /** The origin of each service. */
  readonly urls: Readonly<Record<string, string>>;
  readonly run: RunOutline | undefined;
}

export interface GatewaySettings extends ComponentSettings {
  readonly unread: UnreadBound;
  readonly latestOnly: boolean;
}

export type ComponentMessage =
  | { readonly type: 'ready'; readonly uWebSockets: string | undefined; readonly notice: string | undefined }
  | { readonly type: 'report'; readonly report: ComponentReport };
