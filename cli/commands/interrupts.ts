import { EXIT_CODES } from '../../contract/errors.ts';

/** Aborted by the first Ctrl-C or termination signal, so that the command can end well. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAtMs = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      // npm passes on a signal that the terminal has sent already, so only a later one means "stop now".
      if (controller.signal.aborted && performance.now() - firstAtMs > 1000) process.exit(EXIT_CODES.interrupted);
      firstAtMs ||= performance.now();
      controller.abort();
    });
  }
  return controller.signal;
}
