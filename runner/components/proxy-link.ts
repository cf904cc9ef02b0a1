import type { ChildProcess } from 'node:child_process';
import { messageOf, StartError } from '../../contract/errors.ts';
import type { Link, LinkOrder } from '../../faults/link.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import { PROXY_ENTRY_POINT, ProxyLine, type ProxyReport, type ProxySettings } from './proxy-line.ts';

/** A process's own files and pipes, and the connections that it is handing on. */
const OWN_FILES = 200;
/** With more than this, one broadcast keeps a process busy long enough to blur what is measured. */
const MOST_CONNECTIONS = 8000;
const LAST_REPORT_WITHIN_MS = 5000;

const WHY_NOT_LISTENING: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use. Choose another, or stop what has it',
  EACCES: 'this user may not use the port. Choose one above 1023',
  EADDRNOTAVAIL: 'the host is not an address of this machine',
  ENOTFOUND: 'the host was not found',
};

export const connectionsPerProcess = (openFiles: number): number =>
  Math.max(1, Math.min(MOST_CONNECTIONS, Math.floor((openFiles - OWN_FILES) / 2)));

/** A declared proxy. It runs in processes of its own, so that its work holds up neither the publisher nor viewers. */
export class ProxyLink implements Link {
  readonly route: string;
  readonly #child: ChildProcess;
  readonly #line: ProxyLine;
  #isClosed = false;

  constructor(name: string, supervisor: Supervisor, onReport: (report: ProxyReport) => void) {
    this.route = name;
    this.#child = supervisor.fork(PROXY_ENTRY_POINT, { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
    this.#line = new ProxyLine(this.#child, onReport);
    void this.#line.ended.then((how) => {
      if (!this.#isClosed) onReport({ ended: 0, lagMs: 0, failure: `its process ${how}` });
    });
  }

  readonly pid = (): number | undefined => this.#child.pid;

  async open(settings: ProxySettings): Promise<void> {
    await this.#line.ask({ type: 'open', settings }).catch((error: unknown) => {
      const why = WHY_NOT_LISTENING[messageOf(error)] ?? messageOf(error);
      const { host, port } = settings.listen ?? {};
      throw new StartError(`The proxy "${this.route}" cannot listen on port ${port} of ${host}: ${why}.`);
    });
  }

  async impair(order: LinkOrder): Promise<void> {
    await this.#line.ask({ type: 'impair', order });
  }

  async mend(): Promise<boolean> {
    return (await this.#line.ask({ type: 'mend' })) === true;
  }

  /** Resolves once its last report has been heard and its port is free. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), LAST_REPORT_WITHIN_MS);
    await this.#line.ask({ type: 'report' }).catch(() => undefined);
    clearTimeout(timer);
    this.#isClosed = true;
    this.#child.kill('SIGKILL');
    await this.#line.ended;
  }
}
