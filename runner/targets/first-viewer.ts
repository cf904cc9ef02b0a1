import { call } from '../../loadgen/http/call.ts';
import { ProtocolError } from '../../loadgen/http/protocol-error.ts';
import type { PlannedTarget } from '../../loadgen/plan/plan.ts';
import { compileActions, type Requester } from '../../loadgen/steps/actions.ts';
import { ViewerValues } from '../../loadgen/steps/viewer-values.ts';
import type { Placeholders } from '../../loadgen/template.ts';
import type { Secrets } from '../secrets/secrets.ts';
import type { OwnScenario } from './own-scenario.ts';

export interface FirstViewer {
  /** Their subject is 0. */
  readonly placeholders: Placeholders<number>;
  /** The header with its cookies, if it has any for this URL. */
  cookieHeader(url: string | URL): Record<string, string>;
}

type LoginContext = { readonly runId: string; readonly secrets: Secrets };

/** A login is used for no longer than this, since what it captured may expire. */
const LOGIN_LASTS_MS = 10_000;

/** Logs in from the controller as the run's first viewer would, by the steps before `connect`. */
async function logIn(
  scenario: OwnScenario,
  target: PlannedTarget,
  { runId, secrets }: LoginContext,
  topic: string,
): Promise<FirstViewer> {
  const { tokens } = scenario.target;
  const token = typeof tokens === 'function' ? await tokens(0, topic) : (target.tokens?.[0] ?? '');
  const fixed = { runId, topic, token, topics: topic, viewer: 0, group: scenario.viewers[0]?.name ?? '' };
  const builtIn = Object.fromEntries(Object.entries(fixed).map(([name, value]) => [name, () => value]));
  const values = new ViewerValues({ target, groups: scenario.viewers }, builtIn, tokens !== undefined);
  const steps = target.steps ?? [];
  const jar = steps.length > 0 ? new (await import('tough-cookie')).CookieJar() : undefined;
  function cookieHeader(url: string | URL): Record<string, string> {
    const cookie = jar?.getCookieStringSync(String(url));
    return cookie ? { cookie } : {};
  }
  const request: Requester = async ({ url, method, headers, body }) => {
    const type: Record<string, string> = body === undefined ? {} : { 'content-type': 'application/json' };
    const limits = { tls: target.tls, maxBytes: target.maxMessageSize, timeoutMs: scenario.joinTimeout };
    const reply = await call(url, { ...limits, method, body, headers: { ...type, ...cookieHeader(url), ...headers } });
    if (reply.failure !== undefined) throw new ProtocolError(reply.failure);
    for (const line of reply.headers?.['set-cookie'] ?? []) jar?.setCookieSync(line, url.href, { ignoreError: true });
    return { ...reply, header: (name) => [reply.headers?.[name] ?? []].flat().join(', ') || undefined };
  };
  const actions = compileActions(steps, scenario.target.steps, values);
  for (const [at, { name, isConnected }] of steps.entries()) {
    const act = actions[at];
    if (isConnected || act === undefined) break;
    const { captured } = await act(0, request).catch(({ message, how }: ProtocolError) => {
      const words = secrets.redact(values.blank(0, how?.words ?? '')).slice(0, 200);
      throw new Error(`${name} failed: ${message}${words && `: ${words}`}`);
    });
    for (const value of Object.values(captured)) secrets.addMadeToken(value);
    values.keep(0, captured);
  }
  return { placeholders: values.placeholders, cookieHeader };
}

/** Gives the first viewer, logged in for a topic. Topics share a login, unless it may depend on the topic. */
export function firstViewerFor(
  scenario: OwnScenario,
  target: PlannedTarget,
  context: LoginContext,
): (topic: string) => Promise<FirstViewer> {
  const { tokens, steps = [] } = scenario.target;
  const isByTopic = [tokens, ...steps].some(
    (part) => typeof part === 'function' || JSON.stringify(part ?? '').includes('{{topic'),
  );
  let last: { topic: string; atMs: number; viewer: Promise<FirstViewer> } | undefined;
  return (topic) => {
    const atMs = performance.now();
    if (last === undefined || atMs - last.atMs > LOGIN_LASTS_MS || (isByTopic && last.topic !== topic))
      last = { topic, atMs, viewer: logIn(scenario, target, context, topic) };
    return last.viewer;
  };
}
