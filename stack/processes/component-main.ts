import { EXIT_CODES, StartError } from '../../contract/errors.ts';
import type { ComponentReport } from '../../stack-api/component-report.ts';
import type { ComponentMessage, ComponentSettings } from './component-messages.ts';

/** The process exits after this even if a library has failed to close a handle, such as a half-made connection to a frozen server. */
const EXIT_ANYWAY_MS = 3000;

export interface Service {
  readonly uWebSockets?: string;
  readonly notice?: string | undefined;
  close(): Promise<void>;
}

/**
 * Runs a service until SIGTERM, or until the launcher is gone. The process then ends by running out of handles,
 * because `process.exit` loses a profiler's data.
 */
export async function runComponent<Settings extends ComponentSettings>(
  start: (settings: Settings, report: (report: ComponentReport) => void) => Promise<Service>,
): Promise<void> {
  let lastSent: Promise<unknown> = Promise.resolve();
  const send = (message: ComponentMessage): void => {
    lastSent = new Promise((sent) => (process.connected ? process.send?.(message, sent) : sent(undefined)));
  };
  // A service that is still starting has no clients to close, and may be waiting for NATS for ever, so it exits at once.
  const abandon = (): never => process.exit();
  process.once('disconnect', abandon);
  const service = await start(JSON.parse(process.argv[2] ?? ''), (report) => send({ type: 'report', report })).catch(
    (error: unknown) => {
      console.error(error instanceof StartError ? error.message : error);
      process.exit(EXIT_CODES.crash);
    },
  );
  process.off('disconnect', abandon);

  await new Promise((stop) => {
    process.once('SIGTERM', stop).once('disconnect', stop);
    send({ type: 'ready', uWebSockets: service.uWebSockets, notice: service.notice });
  });
  await service.close();
  await lastSent;
  process.channel?.unref();
  setTimeout(() => process.exit(), EXIT_ANYWAY_MS).unref();
}
