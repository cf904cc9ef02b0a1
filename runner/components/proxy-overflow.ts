import { fork } from 'node:child_process';
import type { Socket } from 'node:net';
import { PROXY_ENTRY_POINT, ProxyLine, type ProxyReport, type ProxySettings } from './proxy-line.ts';

const ignore = (): void => undefined;

/** A further process of a proxy, to which the one that listens hands connections that it has no room for. */
export class ProxyOverflow {
  readonly line: ProxyLine;
  readonly #opened: Promise<unknown>;
  #handed = 0;
  #ended = 0;

  constructor(settings: ProxySettings, onReport: (report: Omit<ProxyReport, 'ended'>) => void) {
    this.line = new ProxyLine(fork(PROXY_ENTRY_POINT), (report) => {
      this.#ended = report.ended;
      onReport(report);
    });
    void this.line.ended.then((how) => onReport({ lagMs: 0, failure: `one of its processes ${how}` }));
    this.#opened = this.line.ask({ type: 'open', settings: { ...settings, listen: undefined } }).catch(ignore);
  }

  get connections(): number {
    return this.#handed - this.#ended;
  }

  /** Nothing may have been read from the client. Gives how long it waited for the process to take it. */
  async hand(client: Socket): Promise<number> {
    const fromMs = performance.now();
    this.#handed++;
    client.on('error', ignore);
    await this.#opened;
    await this.line.tell({ type: 'connection' }, client);
    return performance.now() - fromMs;
  }
}
