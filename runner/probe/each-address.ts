import { once } from 'node:events';
import { connect } from 'node:net';
import tls from 'node:tls';
import { schemeOf } from '../../loadgen/protocols/schemes.ts';
import { causeOf } from '../../loadgen/publishers/cause.ts';
import type { LiveRun } from '../live-run.ts';
import { destinationOf } from '../targets/endpoints.ts';

export interface TriedAddress {
  readonly name: string;
  /** Undefined if it took the connection. */
  readonly failure: string | undefined;
}

/** Connects once to each address of a name that has several, and checks its certificate where TLS begins at once. */
export function tryEachAddress({ plan, target }: LiveRun, timeoutMs: number): Promise<TriedAddress[]> {
  const { url, addresses = [], schemes, tls: material } = plan.target;
  async function attempt(endpoint: number, name: string): Promise<TriedAddress> {
    const { name: host, port } = destinationOf(url[endpoint]!, schemes)!;
    const to = { host: addresses[endpoint], port };
    const isSecure = schemes[schemeOf(url[endpoint]!)]?.tls === 'atOnce';
    const socket = isSecure
      ? tls.connect({ ...to, ...material, servername: material?.servername ?? host })
      : connect(to);
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      await once(
        socket.on('error', () => undefined),
        isSecure ? 'secureConnect' : 'connect',
        { signal },
      );
      return { name, failure: undefined };
    } catch (error) {
      return { name, failure: signal.aborted ? 'timed out' : causeOf(error) };
    } finally {
      socket.destroy();
    }
  }
  return Promise.all((target.endpoints ?? []).flatMap(({ name }, at) => (name === undefined ? [] : attempt(at, name))));
}
