import { randomInt } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, StartError } from '../../contract/errors.ts';

export const LOOPBACK = '127.0.0.1';

/** Below the range from which Linux and macOS pick source ports, and above the ports that `fetch` refuses. */
const PORT_RANGE = { from: 11_000, below: 32_768 } as const;
const ATTEMPTS = 200;
const POLL_MS = 15;

/**
 * Hands out free TCP ports that stay free while their server is down. Each is claimed by holding the UDP port of the
 * same number, which other runs on this machine see, and which the kernel releases however this process ends.
 */
export class PortClaims {
  readonly #claims: Socket[] = [];
  readonly #draw: () => number;

  constructor(draw: () => number = () => randomInt(PORT_RANGE.from, PORT_RANGE.below)) {
    this.#draw = draw;
  }

  async claim(): Promise<number> {
    for (let attempt = 1; ; attempt++) {
      const port = this.#draw();
      const claim = createSocket('udp4').unref();
      try {
        await once(claim.bind({ port, address: LOOPBACK, exclusive: true }), 'listening');
        const trial = createServer().listen({ port, host: LOOPBACK, exclusive: true });
        await once(trial, 'listening');
        await once(trial.close(), 'close');
        this.#claims.push(claim);
        return port;
      } catch (error) {
        claim.close();
        if (attempt === ATTEMPTS) throw new StartError(`Found no free port on ${LOOPBACK}: ${messageOf(error)}`);
      }
    }
  }

  release(): void {
    for (const claim of this.#claims.splice(0)) claim.close();
  }
}

/** Resolves once a server on the port says anything, in answer to `prompt` if it does not speak first. */
export async function untilAnswering(port: number, givenUp: AbortSignal, prompt?: string): Promise<void> {
  for (;;) {
    const socket = createConnection(port, LOOPBACK, () => prompt && socket.write(prompt));
    try {
      await once(socket, 'data', { signal: givenUp });
      return;
    } catch {
      await sleep(POLL_MS, undefined, { signal: givenUp });
    } finally {
      socket.destroy();
    }
  }
}
