import type { Measurements } from '../../contract/result.ts';
import { GENERATOR, type RunPart } from '../controller/part.ts';
import type { Run } from '../controller/run.ts';
import type { ProxyReport } from './proxy-line.ts';

/** What a target's components and proxies have done that no fault told them to. */
export class PartsRecord {
  readonly crashes: NonNullable<Measurements['crashes']> = [];
  /** The processes of the proxies, which are part of the generator. */
  readonly generatorPids: (() => number | undefined)[] = [];
  /** The first failure of each proxy that had one. */
  readonly #proxyFailures = new Map<string, string>();
  #run: Run | undefined;
  #proxyCpuMs = 0;

  readonly onCrash = (component: string, how: string): void => {
    this.crashes.push({ component, how, at: Math.max(0, Math.round(this.#run?.nowMs ?? 0)) });
  };

  onProxyReport(proxy: string, { lagMs, cpuMs = 0, failure }: ProxyReport): void {
    if (failure !== undefined && !this.#proxyFailures.has(proxy)) this.#proxyFailures.set(proxy, failure);
    this.#proxyCpuMs += cpuMs;
    this.#run?.proxyLagged(lagMs);
  }

  partOf(run: Run): RunPart {
    this.#run = run;
    return {
      processes: this.generatorPids.map((pid) => ({ name: GENERATOR, pid })),
      generatorCpuSeconds: () => this.#proxyCpuMs / 1000,
      figures: () => (this.crashes.length > 0 ? { crashes: [...this.crashes] } : {}),
      doubts: () => [...this.#proxyFailures].map(([proxy, why]) => ({ kind: 'proxyFailed', proxy, why })),
    };
  }
}
