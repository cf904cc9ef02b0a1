/** What a viewer does to log in, for each connection. Workers use this, so it stands apart from the schema. */

type Texts = Readonly<Record<string, string>>;
/** Dotted paths, and the value that a message must have at each. */
export type Where = Readonly<Record<string, string | number | boolean>>;

export interface StepRequest {
  readonly url: string;
  /** POST with a body, and GET without. */
  readonly method?: string | undefined;
  readonly headers?: Texts | undefined;
  /** Anything but text is sent as JSON. */
  readonly body?: unknown;
}

export interface StepContext {
  /** The viewer's number, which counts from 0 across the whole run. */
  readonly viewer: number;
  /** The viewer's first topic. */
  readonly topic: string;
  /** The viewer's row of `target.accounts`. */
  readonly account: Texts;
  /** What this connection's earlier steps captured. */
  readonly captured: Texts;
  /** Makes a request on the worker's pool, with the viewer's cookies. It resolves whatever the status is. */
  request(request: StepRequest): Promise<{ status: number; header(name: string): string | undefined; body: string }>;
}

/** What it returns is captured, under the same names. To throw fails the step. */
// biome-ignore lint/suspicious/noConfusingVoidType: A function that captures nothing need not return.
export type StepFunction = (context: StepContext) => Captures | void | Promise<Captures | void>;
type Captures = Readonly<Record<string, string | number | boolean>>;

export interface HttpStep extends StepRequest {
  readonly body?: string | undefined;
  readonly form?: Texts | undefined;
  readonly status?: number | undefined;
}

export interface WrittenStep {
  readonly name?: string | undefined;
  readonly http?: HttpStep | undefined;
  readonly expect?: string | Where | undefined;
  readonly send?: string | undefined;
  readonly capture?: Texts | undefined;
}

export type Step = 'connect' | StepFunction | WrittenStep;

/** A step other than `connect`, as plain data. */
export interface PlannedStep extends WrittenStep {
  readonly name: string;
  /** Its place in `target.steps`. */
  readonly index: number;
  readonly isFunction: boolean;
  readonly isConnected: boolean;
}

export function planSteps(steps: readonly Step[] = []): PlannedStep[] {
  const connectAt = steps.indexOf('connect');
  return steps.flatMap((step, index) => {
    if (step === 'connect') return [];
    const isFunction = typeof step === 'function';
    const name = step.name || `step-${index + 1}`;
    return { ...(isFunction ? {} : step), name, index, isFunction, isConnected: index > connectAt };
  });
}

export const methodOf = ({ method, body, form }: HttpStep): string =>
  method ?? ((body ?? form) === undefined ? 'GET' : 'POST');

export const capturedBy = (steps: readonly Pick<WrittenStep, 'capture'>[]): string[] =>
  steps.flatMap(({ capture = {} }) => Object.keys(capture));

/** The placeholder of an account's column is this and the column's name. */
export const ACCOUNT = 'account.';
