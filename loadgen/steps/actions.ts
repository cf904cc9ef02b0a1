/** The steps that need no connection: requests and functions. Workers and the controller both take them. */

import { messageOf } from '../../contract/errors.ts';
import type { HttpStep, PlannedStep, Step, StepFunction, StepRequest } from '../../contract/steps.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { isSuccess } from '../http/status.ts';
import { isErrorText } from '../reading/error-reply.ts';
import { parseExactJson } from '../reading/fields.ts';
import { methodAndBodyOf } from '../requests/driver-request.ts';
import { compileHeaders, compileTemplate, type Placeholders } from '../template.ts';
import { type Captured, compileCapture, type Heard, outlineOf, textOf } from './capture.ts';
import type { ViewerValues } from './viewer-values.ts';

/** It rejects with a `ProtocolError` if nothing answers. */
export type Requester = (request: {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: string | undefined;
}) => Promise<{ status: number; header(name: string): string | undefined; body: Buffer }>;

export interface Outcome {
  readonly captured: Captured;
  /** What it was captured from, unless a function returned it. */
  readonly heard?: Heard;
}

/** It rejects with a `ProtocolError`. */
export type Action = (viewer: number, request: Requester) => Promise<Outcome>;

const FORM = 'application/x-www-form-urlencoded';

async function ask(request: Requester, asked: StepRequest): Promise<Required<Heard> & { status: number }> {
  const url = URL.parse(asked.url);
  if (url === null || !/^https?:$/.test(url.protocol)) throw new ProtocolError('its URL is not valid');
  const reply = await request({ url, headers: { ...asked.headers }, ...methodAndBodyOf(asked) });
  const text = new TextDecoder().decode(reply.body);
  return { status: reply.status, header: (name) => reply.header(name), text, parsed: parseExactJson(text) };
}

/** The function throws a `ProtocolError` if a path has no value. */
export function compileOutcome({ capture }: PlannedStep): (heard: Heard) => Outcome {
  const read = compileCapture(capture);
  return (heard) => {
    const captured = read(heard);
    if (typeof captured !== 'string') return { captured, heard };
    const words = isErrorText(heard.text) ? heard.text : outlineOf(heard);
    throw new ProtocolError(`nothing to capture at "${captured}"`, { words });
  };
}

function compileRequest(http: HttpStep, placeholders: Placeholders<number>): (viewer: number) => StepRequest {
  const [, type] = Object.entries(http.headers ?? {}).find(([name]) => /^content-type$/i.test(name)) ?? [];
  const url = compileTemplate(http.url, 'url', placeholders);
  const headers = compileHeaders(
    { ...(http.form && !type && { 'Content-Type': FORM }), ...http.headers },
    placeholders,
  );
  const text = compileTemplate(http.body ?? '', type?.startsWith(FORM) ? 'url' : 'json', placeholders);
  const fields = Object.entries(http.form ?? {}).map(
    ([name, value]) => [name, compileTemplate(value, 'none', placeholders)] as const,
  );
  const form = (viewer: number): string =>
    new URLSearchParams(Object.fromEntries(fields.map(([name, fill]) => [name, fill(viewer)]))).toString();
  const body = http.form ? form : http.body === undefined ? undefined : text;
  return (viewer) => ({ url: url(viewer), method: http.method, headers: headers(viewer), body: body?.(viewer) });
}

function httpAction(step: PlannedStep, http: HttpStep, { placeholders }: ViewerValues): Action {
  const fill = compileRequest(http, placeholders);
  const outcomeOf = compileOutcome(step);
  return async (viewer, request) => {
    const reply = await ask(request, fill(viewer));
    const { status, text } = reply;
    if (http.status === undefined ? isSuccess(status) : status === http.status) return outcomeOf(reply);
    // A reply that is no error may hold a credential, so it is not quoted.
    const advice =
      http.status === undefined
        ? 'a step follows no redirect, so set http.status if this means success'
        : `http.status is ${http.status}`;
    throw new ProtocolError(`HTTP ${status}`, { words: status >= 400 ? text : advice });
  };
}

function functionAction(run: StepFunction, values: ViewerValues, owed: readonly string[]): Action {
  const { viewer: numberOf, topic: topicOf } = values.placeholders;
  return async (viewer, request) => {
    const earlier = values.captured(viewer);
    let returned: unknown;
    try {
      returned = await run({
        viewer: Number(numberOf!(viewer)),
        topic: String(topicOf!(viewer)),
        account: values.account(viewer),
        captured: earlier,
        async request(asked) {
          const { status, header, text } = await ask(request, asked);
          return { status, header: (name) => header(name.toLowerCase()), body: text };
        },
      });
    } catch (error) {
      throw error instanceof ProtocolError ? error : new ProtocolError('it threw', { words: messageOf(error) });
    }
    const entries = Object.entries(typeof returned === 'object' ? (returned ?? {}) : {});
    const captured: Captured = Object.fromEntries(
      entries.map(([name, value]) => [name, textOf(value)]).filter(([, text]) => text !== undefined),
    );
    const missing = owed.find((name) => !Object.hasOwn(captured, name) && !Object.hasOwn(earlier, name));
    if (missing !== undefined) throw new ProtocolError(`it returned no text or number for {{${missing}}}`);
    return { captured };
  };
}

/** By step. One that needs the connection has none. `written` is `target.steps`, where that holds functions. */
export function compileActions(
  steps: readonly PlannedStep[],
  written: readonly Step[] | undefined,
  values: ViewerValues,
): (Action | undefined)[] {
  const lastFunction = steps.findLast(({ isFunction }) => isFunction);
  return steps.map((step) => {
    const run = written?.[step.index];
    if (typeof run !== 'function') return step.http && httpAction(step, step.http, values);
    return functionAction(run, values, step === lastFunction ? values.owedByFunctions : []);
  });
}
