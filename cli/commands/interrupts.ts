import { EXIT_CODES } from '../../contract/errors.ts';

/** npm passes on a signal that the terminal has sent already, so only a later one is a second request. */
const SAME_REQUEST_MS = 1000;

/**
 * Aborted by the first Ctrl-C or termination signal, so that the command can end well. The same signal again means
 * "stop now". Another one does not: CI sends SIGINT and then SIGTERM, and the result can still be saved.
 */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const) {
    let firstAtMs: number | undefined;
    process.on(name, () => {
      firstAtMs ??= performance.now();
      if (performance.now() - firstAtMs > SAME_REQUEST_MS) process.exit(EXIT_CODES.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}
