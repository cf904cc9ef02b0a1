import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Pushgateway } from 'prom-client';
import { messageOf } from '../../contract/errors.ts';
import type { LiveRun, PartStarter } from '../live-run.ts';
import type { PushAddress } from './push-address.ts';
import { RunPage } from './run-page.ts';

export interface Pusher {
  readonly watcher: PartStarter;
  /** Pushes the final figures, and says whether that worked. Only its first call does anything, and it never rejects. */
  finish(): Promise<void>;
}

const PUSH_EVERY_MS = 5000;
const PUSH_WITHIN_MS = 5000;
const LONGEST_REASON = 300;

/** Each scenario has one group, which its next run replaces. A Pushgateway never forgets a group by itself. */
function groupOf({ loaded }: LiveRun): NonNullable<PushAddress['group']> {
  const instance = Buffer.from(loaded.shown.name).toString('base64url');
  return { jobName: 'grandstand-run', groupings: { 'instance@base64': instance || '=' } };
}

/** Gives why the request failed, if it did. */
async function send(to: PushAddress, page: RunPage, method: 'push' | 'delete'): Promise<string | undefined> {
  const { live } = page;
  if (live === undefined) return undefined;
  const signal = AbortSignal.timeout(PUSH_WITHIN_MS);
  const client = new Pushgateway(to.baseUrl, { auth: to.auth, signal, agent: false }, page);
  // The client would wait for ever on a reply that is cut short, and takes a redirect for a success.
  const keepAlive = setTimeout(() => undefined, 2 * PUSH_WITHIN_MS);
  try {
    const reply = await Promise.race([client[method](to.group ?? groupOf(live)), once(signal, 'abort')]);
    if (Array.isArray(reply)) return 'no answer in time';
    const { statusCode = 0 } = reply.resp as IncomingMessage;
    return statusCode < 300 ? undefined : `it redirects, with status ${statusCode}`;
  } catch (error) {
    if (signal.aborted) return 'no answer in time';
    const why = messageOf(error).replace(/^push failed with /, '');
    return live.loaded
      .redact(why)
      .replace(/\s+/g, ' ')
      .slice(0, LONGEST_REASON)
      .replace(/[,. ]+$/, '');
  } finally {
    clearTimeout(keepAlive);
  }
}

/** Pushes the run's metrics every few seconds. A failed push is reported, and never changes the verdict. */
export function pushRunMetrics(to: PushAddress): Pusher {
  const page = new RunPage();
  let pushing: Promise<void> | undefined;
  let lastFailure: string | undefined;
  let finished: Promise<void> | undefined;

  async function pushSoFar(): Promise<void> {
    const failure = await send(to, page, 'push');
    if (failure !== undefined && failure !== lastFailure)
      console.error(`A push to ${to.baseUrl} failed: ${failure}. The run goes on, and will try again.`);
    lastFailure = failure;
    pushing = undefined;
  }

  async function pushLast(): Promise<void> {
    await pushing;
    // Without a result, the figures so far would look like a run that never ends.
    if (page.result === undefined) return void (await send(to, page, 'delete'));
    const failure = (await send(to, page, 'push')) && (await send(to, page, 'push'));
    if (failure === undefined) console.log(`The final figures were pushed to ${to.baseUrl}`);
    else console.error(`The final figures were NOT pushed to ${to.baseUrl}: ${failure}.`);
  }

  return {
    async watcher(live) {
      page.live = live;
      page.setDefaultLabels({ run_id: live.plan.runId });
      // This takes away the last run's verdict, and shows a wrong address before the load.
      await pushSoFar();
      const timer = setInterval(() => (pushing ??= pushSoFar()), PUSH_EVERY_MS);
      return {
        close(result) {
          clearInterval(timer);
          page.result = result;
        },
      };
    },
    finish: () => (finished ??= pushLast()),
  };
}
