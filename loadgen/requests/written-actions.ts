/** The requests and writes that a scenario spells out, in the form that a driver's have. */

import type { DriverReply, DriverRequest, Turn, ViewerTurn } from '../../contract/driver.ts';
import type { RequestLoad, WriteLoad } from '../../contract/load-schema.ts';
import { mayHaveBeenApplied } from '../http/status.ts';
import { type Plan, topicName } from '../plan/plan.ts';
import { isErrorText } from '../reading/error-reply.ts';
import { compileHeaders, compileTemplate, type Placeholders } from '../template.ts';
import type { ViewerAuthors, WriteFate } from './viewer-authors.ts';

/** What a write that the scenario spells out can do, beyond what a driver's write can. */
export interface SocketTurn extends ViewerTurn {
  /** The viewer's place in its worker. */
  readonly place: number;
  /** The topic whose turn it is. */
  readonly topic: number;
  /** False if the viewer was not connected. */
  sendOnSocket(text: string): boolean;
  /** Sends on the socket, and waits for the acknowledgement. */
  sendForAck(text: string): Promise<WriteFate>;
  /** Gives what to call if the write fails. An error reply that quotes the text is no echo, unless `readsAsError`. */
  expectMessage(text: string, readsAsError: boolean): () => void;
}

function compileRequest<T>(load: RequestLoad | WriteLoad, placeholders: Placeholders<T>): (turn: T) => DriverRequest {
  const url = compileTemplate(load.url ?? '', 'url', placeholders);
  const headers = compileHeaders(load.headers, placeholders);
  const body = load.body === undefined ? undefined : compileTemplate(load.body, 'json', placeholders);
  return (turn) => ({ url: url(turn), method: load.method, headers: headers(turn), body: body?.(turn) });
}

const OF_TURN: Placeholders<Turn> = { index: ({ index }) => index, sentAt: ({ dueAtEpochMs }) => dueAtEpochMs };

/** `label` tells this load from the run's others. An id ends in a letter, so that no id is a prefix of another. */
export function writtenRequest(load: RequestLoad, label: string, plan: Plan): (turn: Turn) => Promise<void> {
  const placeholders: Placeholders<Turn> = {
    ...OF_TURN,
    id: ({ index }) => `${plan.runId}-${label}-${index}z`,
    topic: ({ index }) => topicName(plan, index % plan.topics.count),
    runId: () => plan.runId,
  };
  const request = compileRequest(load, placeholders);
  const readUrl = load.readBack && compileTemplate(load.readBack.url, 'url', placeholders);
  const wanted = compileTemplate(load.readBack?.contains ?? '', 'none', placeholders);
  return async (turn) => {
    const write = request(turn);
    if (!(await turn.send(write)).ok || readUrl === undefined) return;
    // "Not found" is an answer: it says that the write is missing, and not that the read failed.
    const name = `${load.name}-readBack`;
    const read = await turn.send({ url: readUrl(turn), headers: write.headers, name, expect: [200, 404] });
    if (read.ok) turn.readBack(read.status === 200 && read.body.includes(wanted(turn)));
  };
}

function fateOf({ ok, status }: DriverReply): WriteFate {
  return ok ? 'accepted' : status === 0 || mayHaveBeenApplied(status) ? 'unknown' : 'refused';
}

/** `event` is set for a write with `{{sequence}}`. Its `shape` is its place in the plan's `bodies`. */
export function writtenWrite(
  load: WriteLoad,
  label: string,
  plan: Plan,
  ofViewer: Placeholders<number>,
  event: { readonly authors: ViewerAuthors; readonly shape: number } | undefined,
): (turn: SocketTurn) => Promise<void> {
  type Filling = SocketTurn & { readonly sequence?: number };
  const id = ({ viewer, index }: SocketTurn): string => `${plan.runId}-${label}-${viewer.number}-${index}z`;
  const byPlace = Object.entries(ofViewer).map(([name, fill]) => [
    name,
    ({ place, viewer }: SocketTurn) => fill(place, viewer.topic),
  ]);
  const placeholders: Placeholders<Filling> = {
    ...Object.fromEntries(byPlace),
    ...OF_TURN,
    id,
    author: ({ viewer }) => viewer.number,
    sequence: ({ sequence = 0 }) => sequence,
  };
  const request = compileRequest(load, placeholders);
  const body = compileTemplate(load.send ?? load.body ?? '', 'json', placeholders);
  const send = (turn: Filling, text: string): Promise<WriteFate> | WriteFate => {
    if (load.send === undefined) return turn.send(request(turn)).then(fateOf);
    return load.ack ? turn.sendForAck(text) : turn.sendOnSocket(text) ? 'onSocket' : 'refused';
  };
  const isAwaited = isLookedFor(load, plan);
  return async (turn) => {
    // A target may fan a write out before it answers, so the watch begins first.
    const cancel = isAwaited ? turn.expectMessage(id(turn), isErrorText(body(turn))) : undefined;
    const fate = await (event === undefined
      ? send(turn, body(turn))
      : event.authors.write(turn.place, {
          topic: turn.topic,
          dueAtMs: turn.dueAtMs,
          shape: event.shape,
          body: (sequence) => body({ ...turn, sequence }),
          send: (text, sequence) => send({ ...turn, sequence }, text),
        }));
    if (fate === 'refused' || fate === 'unknown') cancel?.();
  };
}

/** Whether a viewer looks for this write on its own stream. */
export function isLookedFor(load: WriteLoad, { target }: Plan): boolean {
  return target.echo !== false && JSON.stringify(load).includes('{{id}}');
}
