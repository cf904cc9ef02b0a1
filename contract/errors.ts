/** The command or its scenario is wrong. The message is written for the user, and shown with no stack. */
export class UsageError extends Error {}

/** The run could not start. The message is written for the user, and shown with no stack. */
export class StartError extends Error {}

/** The work is done, and its outputs could not all be saved. The message is shown with no stack. */
export class SaveError<Unsaved = unknown> extends Error {
  readonly result: Unsaved;

  constructor(message: string, result: Unsaved) {
    super(message);
    this.result = result;
  }
}

export const EXIT_CODES = { pass: 0, fail: 1, usage: 2, inconclusive: 3, crash: 4, interrupted: 130 } as const;

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
