import type { Checks, Turn } from '../../contract/driver.ts';
import { PATH_NAME, PATH_NAME_RULE } from '../../contract/path-name.ts';
import type { Protocol } from '../../contract/protocol.ts';
import type { CookieJars } from '../http/cookie-jars.ts';
import type { ImpairedLink } from '../links/impaired-link.ts';
import { type Plan, topicName } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { isErrorText } from '../reading/error-reply.ts';
import { checkRecorder, ruleRecorder } from '../tally/checks.ts';
import { PHASE, type ViewerTable } from '../worker/viewer-table.ts';
import { type Account, type Caller, type CallerParts, countRequest } from './caller.ts';
import { countOwnWrite, type OwnWrites } from './own-writes.ts';
import type { SocketTurn } from './written-actions.ts';

export interface TurnParts extends CallerParts {
  readonly plan: Plan;
  readonly viewerPlan: ViewerPlan;
  readonly table: ViewerTable;
  /** By group. */
  readonly links: readonly (ImpairedLink | undefined)[];
  readonly checks: Checks;
  /** How many breaches of each rule this worker has explained. */
  readonly explained: Map<string, number>;
  readonly ownWrites: OwnWrites;
  readonly protocol: Protocol;
  readonly cookies: CookieJars;
  readonly startEpochMs: number;
}

export function turnOf(parts: TurnParts, caller: Caller, account: Account, index: number): Turn {
  const { clock, tally } = parts;
  let hasSent = false;
  const cell = (): ReturnType<typeof tally.at> => tally.at(account.dueAtMs, account.cohort);
  const record = checkRecorder(parts.checks, cell);
  return {
    index,
    dueAtMs: account.dueAtMs,
    dueAtEpochMs: parts.startEpochMs + account.dueAtMs,
    send(request) {
      // The name becomes part of a budget's path.
      if (request.name !== undefined && !PATH_NAME.test(request.name))
        throw new Error(`a request's name ${PATH_NAME_RULE}`);
      const timing = hasSent ? { ...account, dueAtMs: clock.now(), lagMs: 0 } : account;
      hasSent = true;
      return caller.send(request, request.name === undefined ? timing : { ...timing, name: request.name });
    },
    readBack: (isFound) => countOwnWrite(tally, account, clock.now(), clock.lagMs, isFound),
    record,
    rule: ruleRecorder(record, cell, parts.explained),
  };
}

export function viewerTurnOf(
  parts: TurnParts,
  turn: Turn,
  account: Account,
  subscription: number,
  timeoutMs: number,
): SocketTurn {
  const { plan, viewerPlan, table, ownWrites, protocol, tally } = parts;
  const place = viewerPlan.viewerOf[subscription]!;
  const topic = viewerPlan.topic[subscription]!;
  /** Counts a failure, and gives false, if the viewer is not connected. */
  function send(text: string, answered?: (answer: string | undefined) => void): boolean {
    if (protocol.sendMessage === undefined) throw new Error("the scenario's protocol has no sendMessage");
    const isConnected = table.phase[place] === PHASE.subscribed && !parts.links[viewerPlan.group[place]!]?.isSilent;
    parts.trace?.({ type: 'write', viewer: place, text });
    if (isConnected) protocol.sendMessage(place, text, topicName(plan, topic), answered);
    else countRequest(tally, account, undefined, 0, 'not connected');
    return isConnected;
  }
  return {
    ...turn,
    place,
    topic,
    viewer: {
      number: viewerPlan.number[place]!,
      topic: topicName(plan, topic),
      group: plan.groups[viewerPlan.group[place]!]!.name,
      get isLive() {
        return table.isLive[place] === 1;
      },
      get state() {
        return table.picture(subscription).state;
      },
    },
    expectShown(hasWrite) {
      // The event may have overtaken the reply, and then all that is known is that it had come by now.
      if (hasWrite(table.picture(subscription).state)) turn.readBack(true);
      else ownWrites.expect(place, { account, timeoutMs, sign: hasWrite });
    },
    expectMessage: (text, readsAsError) => ownWrites.expect(place, { account, timeoutMs, sign: text, readsAsError }),
    sendOnSocket(text) {
      const isSent = send(text);
      if (isSent) countRequest(tally, account, undefined, 0);
      return isSent;
    },
    async sendForAck(text) {
      const { clock } = parts;
      const reply = await new Promise<{ answer?: string | undefined; cause: string } | undefined>((resolve) => {
        const timer = setTimeout(() => resolve({ cause: 'no acknowledgement' }), timeoutMs).unref();
        const isSent = send(text, (answer) => {
          clearTimeout(timer);
          resolve({ answer, cause: answer === undefined ? 'connection lost' : 'refused' });
        });
        if (!isSent) resolve(undefined);
      });
      if (reply === undefined) return 'refused';
      const { answer, cause } = reply;
      // An answer may quote a write that itself reads like an error.
      const fate =
        answer === undefined ? 'unknown' : isErrorText(answer) && !isErrorText(text) ? 'refused' : 'accepted';
      countRequest(
        tally,
        account,
        clock.now() - account.dueAtMs,
        clock.lagMs,
        fate === 'accepted' ? undefined : cause,
        answer,
      );
      return fate;
    },
  };
}
