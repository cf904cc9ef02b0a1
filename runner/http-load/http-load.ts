import type { Doubt } from '../../contract/doubt.ts';
import { StartError } from '../../contract/errors.ts';
import type { HttpLoad } from '../../contract/scenario.ts';
import { withFewViewers } from '../../loadgen/plan/few-viewers.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { ViewerPlan } from '../../loadgen/plan/viewer-plan.ts';
import type { RunClock } from '../../loadgen/run-clock.ts';
import { compileHeaders, compileTemplate } from '../../loadgen/template.ts';
import { viewerTexts } from '../../loadgen/worker/viewer-code.ts';
import type { RunPart } from '../controller/part.ts';
import type { LiveRun } from '../live-run.ts';
import { builtFile } from '../package-root.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import { loadViewerCode } from '../workers/viewer-code.ts';
import type { FromAutocannon } from './autocannon-process.ts';
import type { AutocannonJob, HttpLoadFigures } from './autocannon-run.ts';

const ENTRY_POINT = builtFile('runner/http-load/autocannon-process.js');
const START_WITHIN_MS = 60_000;
const PATIENCE_MS = 20_000;
const LEAST_SHARE_OF_RATE = 0.9;

/** Each connection asks as one of the run's first viewers would, so topics, tokens and URLs are spread alike. */
async function jobFor(load: HttpLoad, whole: Plan): Promise<AutocannonJob> {
  const rate = load.rate && Math.ceil(load.rate);
  const plan = withFewViewers(whole, Math.min(load.connections, rate ?? Infinity));
  const snapshot = plan.target.snapshot!;
  const viewerPlan = new ViewerPlan(plan, 0);
  const code = plan.code === undefined ? {} : await loadViewerCode(plan.code);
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

function shortfall({ rate, forMs }: AutocannonJob, { requests, errors }: HttpLoadFigures): Doubt[] {
  const planned = Math.floor(((rate ?? 0) * forMs) / 1000);
  const made = requests + errors;
  return made >= planned * LEAST_SHARE_OF_RATE ? [] : [{ kind: 'httpLoadShort', made, planned }];
}

/** Starts autocannon in a process of its own, so that it delays neither the publisher nor any viewer. */
export async function httpLoadPart({ loaded, plan, run }: LiveRun, supervisor: Supervisor): Promise<RunPart> {
  const load = loaded.scenario.httpLoad;
  if (load === undefined) return {};
  const job = await jobFor(load, plan);
  const child = supervisor.fork(ENTRY_POINT, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  let last: Exclude<FromAutocannon, { type: 'ready' }> | undefined;
  const lost = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', (code, signal) => resolve(signal === null ? `it exited with code ${code}` : `it got ${signal}`));
  });
  child.on('message', (message: FromAutocannon) => {
    if (message.type !== 'ready') last = message;
  });

  /** Resolves to undefined when the process sends a message of this type, or else to why it never will. */
  function failureToSay(type: FromAutocannon['type'], withinMs: number): Promise<string | undefined> {
    return new Promise((resolve) => {
      child.on('message', (message: FromAutocannon) => message.type === type && resolve(undefined));
      setTimeout(resolve, withinMs, 'it stopped answering').unref();
      void lost.then(resolve);
    });
  }

  const failure = await failureToSay('ready', START_WITHIN_MS);
  if (failure !== undefined) throw new StartError(`autocannon could not start: ${failure}.`);

  /** Resolves when the load is over, with each way in which it was not offered or not observed. */
  async function offer(clock: RunClock, atMs: number): Promise<Doubt[]> {
    await clock.until(atMs);
    if (clock.isStopped) return [];
    child.send(job, () => undefined);
    const ended = failureToSay('done', job.forMs + 2 * job.timeoutMs + PATIENCE_MS);
    const how = await Promise.race([ended, clock.stopped]);
    child.kill('SIGKILL');
    if (clock.isStopped) return [];
    if (how !== undefined || last === undefined) return [{ kind: 'httpLoadLost', how: how ?? undefined }];
    const { shortage, figures } = last;
    if (shortage !== undefined) return [{ kind: 'httpLoadHeldBack', code: shortage }];
    return shortfall(job, figures);
  }

  return {
    processes: [{ name: 'generator', pid: () => (child.connected ? child.pid : undefined) }],
    load: async (clock) => run.doubt(...(await offer(clock, load.at))),
    figures: () => ({ httpLoad: last?.figures ?? null }),
  };
}
