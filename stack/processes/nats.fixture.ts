import { Supervisor } from '../../runner/processes/supervisor.ts';
import { prepareNats } from './nats-servers.ts';
import { PortClaims } from './ports.ts';

export interface TestNats {
  url: string;
  /** A crash, unless the signal is SIGTERM. */
  stop(signal?: 'SIGKILL' | 'SIGTERM'): Promise<void>;
  /** On the same port, with the same data. */
  start(): Promise<void>;
  pause(): void;
  resume(): void;
  close(): Promise<void>;
}

/** A real nats-server with JetStream, started as the launcher starts one. */
export async function startTestNats(): Promise<TestNats> {
  const supervisor = new Supervisor();
  const ports = new PortClaims();
  const { urls, servers } = await prepareNats({
    supervisor,
    ports,
    count: 1,
    logDir: supervisor.scratchDir(),
    onCrash: (name, how, logTail) => console.error(`${name} ${how}.${logTail}`),
  });
  const server = servers[0]!;
  await server.start();
  return {
    url: urls[0]!,
    stop: (signal = 'SIGKILL') => server.stop(signal),
    start: () => server.start(),
    pause: () => server.pause(),
    resume: () => server.resume(),
    async close() {
      await server.close('SIGKILL');
      await supervisor.close();
      ports.release();
    },
  };
}
