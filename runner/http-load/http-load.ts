import type { ChildProcess, ForkOptions } from 'node:child_process';
import type { Doubt } from '../../contract/doubt.ts';
import { StartError } from '../../contract/errors.ts';
import type { HttpLoad } from '../../contract/scenario.ts';
import { withFewViewers } from '../../loadgen/plan/few-viewers.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { ViewerPlan } from '../../loadgen/plan/viewer-plan.ts';
import type { RunClock } from '../../loadgen/run-clock.ts';
import { compileHeaders, compileTemplate } from '../../loadgen/template.ts';
import { type CodeLoader, viewerTexts } from '../../loadgen/worker/viewer-code.ts';
import type { FromAutocannon } from './autocannon-process.ts';
import type { HttpLoadFigures, Order } from './cannonade.ts';

export interface HttpLoadSetup {
  readonly load: HttpLoad;
  readonly plan: Plan;
  readonly loadCode: CodeLoader;
  /** Starts `autocannon-process.ts`. */
  fork(options: ForkOptions): ChildProcess;
}

export interface HttpLoadTask {
  pid(): number | undefined;
  /** So far. Null before the first report. */
  figures(): HttpLoadFigures | null;
  /** Resolves when the load is over, with each way in which it was not offered or not observed. */
  run(clock: RunClock): Promise<Doubt[]>;
}

const START_WITHIN_MS = 60_000;
const PATIENCE_MS = 20_000;
const LEAST_SHARE_OF_RATE = 0.9;

/** Each connection asks as one of the run's first viewers would, so topics, tokens and URLs are spread alike. */
async function orderFor({ load, plan: whole, loadCode }: HttpLoadSetup): Promise<Order> {
  const rate = load.rate && Math.ceil(load.rate);
  const plan = withFewViewers(whole, Math.min(load.connections, rate ?? Infinity));
  const snapshot = plan.target.snapshot!;
  const viewerPlan = new ViewerPlan(plan, 0);
  const code = plan.code === undefined ? {} : await loadCode(plan.code);
  const placeholders = { ...(await viewerTexts(plan, viewerPlan, code)).placeholders, atLeast: () => 0 };
  const urls = snapshot.url.map((text) => compileTemplate(text, 'url', placeholders));
  const headers = compileHeaders(snapshot.headers, placeholders);
  return {
    requests: Array.from(viewerPlan.endpoint, (endpoint, viewer) => ({
      url: new URL(urls[endpoint % urls.length]!(viewer)).href,
      headers: headers(viewer),
    })),
    forMs: load.for,
    rate,
    timeoutMs: plan.joinTimeoutMs,
    cacheHeader: snapshot.cacheHeader,
    tls: plan.target.tls,
  };
}

function shortfall({ rate, forMs }: Order, { requests, errors }: HttpLoadFigures): Doubt[] {
  const planned = Math.floor(((rate ?? 0) * forMs) / 1000);
  const made = requests + errors;
  return made >= planned * LEAST_SHARE_OF_RATE ? [] : [{ kind: 'httpLoadShort', made, planned }];
}

/** Has autocannon waiting in a process of its own, so that it delays neither the publisher nor any viewer. */
export async function prepareHttpLoad(setup: HttpLoadSetup): Promise<HttpLoadTask> {
  const order = await orderFor(setup);
  const child = setup.fork({ stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  let last: Exclude<FromAutocannon, { type: 'ready' }> | undefined;
  const lost = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', (code, signal) => resolve(signal === null ? `it exited with code ${code}` : `it got ${signal}`));
  });
  child.on('message', (message: FromAutocannon) => {
    if (message.type !== 'ready') last = message;
  });

  /** Undefined once the process has said this, and otherwise why it never will. */
  function failureToSay(type: FromAutocannon['type'], withinMs: number): Promise<string | undefined> {
    return new Promise((resolve) => {
      child.on('message', (message: FromAutocannon) => message.type === type && resolve(undefined));
      setTimeout(resolve, withinMs, 'it stopped answering').unref();
      void lost.then(resolve);
    });
  }

  const failure = await failureToSay('ready', START_WITHIN_MS);
  if (failure !== undefined) throw new StartError(`autocannon could not start: ${failure}.`);

  return {
    pid: () => (child.connected ? child.pid : undefined),
    figures: () => last?.figures ?? null,
    async run(clock) {
      await clock.until(setup.load.at);
      if (clock.isStopped) return [];
      child.send(order, () => undefined);
      const ended = failureToSay('done', order.forMs + 2 * order.timeoutMs + PATIENCE_MS);
      const how = await Promise.race([ended, clock.stopped]);
      child.kill('SIGKILL');
      if (clock.isStopped) return [];
      if (how !== undefined || last === undefined) return [{ kind: 'httpLoadLost', how: how ?? undefined }];
      const { shortage, figures } = last;
      if (shortage !== undefined) return [{ kind: 'httpLoadHeldBack', code: shortage }];
      return shortfall(order, figures);
    },
  };
}
