import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { LinkOrder } from '../../faults/link.ts';
import type { Address } from '../../faults/proxy/tcp-proxy.ts';
import { builtFile } from '../package-root.ts';
import { endOf } from '../processes/process-family.ts';

export const PROXY_ENTRY_POINT = builtFile('runner/components/proxy-process.js');

export interface ProxySettings {
  /** Left out for a process that is handed its connections by another. */
  readonly listen?: Address | undefined;
  readonly to: Address;
  /** The most that one process carries. */
  readonly mostConnections: number;
}

/** What a process and those that it hands connections to have seen since its last report. */
export interface ProxyReport {
  /** How many of its own connections have ended, since it started. */
  readonly ended: number;
  /** The longest that any of them was too busy to pass anything on. */
  readonly lagMs: number;
  readonly cpuMs?: number;
  /** Why a connection was dropped through no fault of either end. */
  readonly failure: string | undefined;
}

export type ProxyRequest =
  | { readonly type: 'open'; readonly settings: ProxySettings }
  | { readonly type: 'impair'; readonly order: LinkOrder }
  | { readonly type: 'mend' }
  | { readonly type: 'report' };

export type ToProxy =
  | (ProxyRequest & { readonly id: number })
  | { readonly type: 'share'; readonly share: number }
  | { readonly type: 'connection' };

export type FromProxy =
  | { readonly type: 'done'; readonly id: number; readonly value?: unknown; readonly error?: string }
  | { readonly type: 'report'; readonly report: ProxyReport };

/** The way to one of a proxy's processes. */
export class ProxyLine {
  /** Says how the process ended. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #replies = new Map<number, (reply: { value?: unknown; error?: string }) => void>();
  #lastId = 0;

  constructor(child: ChildProcess, onReport: (report: ProxyReport) => void) {
    this.#child = child;
    this.ended = endOf(child);
    child.on('message', (message: FromProxy) => {
      if (message.type === 'report') onReport(message.report);
      else this.#replies.get(message.id)?.(message);
    });
  }

  /** A send to a process that has just died fails, and its end is what gets reported. */
  async tell(message: ToProxy, socket?: Socket): Promise<void> {
    const error = await new Promise((sent) => this.#child.send(message, socket, sent));
    if (error) socket?.destroy();
  }

  async ask(request: ProxyRequest): Promise<unknown> {
    const id = ++this.#lastId;
    const { value, error } = await new Promise<{ value?: unknown; error?: string }>((resolve) => {
      this.#replies.set(id, resolve);
      void this.ended.then((how) => resolve({ error: `the proxy's process ${how}` }));
      void this.tell({ ...request, id });
    });
    this.#replies.delete(id);
    if (error !== undefined) throw new Error(error);
    return value;
  }
}
