/** The requests and writes that a scenario spells out, in the form that a driver's have. */

import type { DriverRequest, Turn, ViewerTurn } from '../../contract/driver.ts';
import type { RequestLoad, WriteLoad } from '../../contract/load-schema.ts';
import { type Plan, topicName } from '../plan/plan.ts';
import { compileHeaders, compileTemplate, type Placeholders } from '../template.ts';

/** What a written write can do that a driver's cannot. */
export interface SocketTurn extends ViewerTurn {
  /** The viewer's place in its worker. */
  readonly seat: number;
  /** False if the viewer was not connected. */
  sendOnSocket(text: string): boolean;
  /** Gives what to call if the write fails. */
  expectMessage(text: string): () => void;
}

function compileRequest<T>(load: RequestLoad | WriteLoad, placeholders: Placeholders<T>): (turn: T) => DriverRequest {
  const url = compileTemplate(load.url ?? '', 'url', placeholders);
  const headers = compileHeaders(load.headers, placeholders);
  const body = load.body === undefined ? undefined : compileTemplate(load.body, 'json', placeholders);
  return (turn) => ({ url: url(turn), method: load.method, headers: headers(turn), body: body?.(turn) });
}

const OF_TURN: Placeholders<Turn> = { index: ({ index }) => index, sentAt: ({ dueAtEpochMs }) => dueAtEpochMs };

/** `label` tells this load from the run's others. An id ends in a letter, so that none is the start of another. */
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

export function writtenWrite(
  load: WriteLoad,
  label: string,
  plan: Plan,
  ofViewer: Placeholders<number>,
): (turn: SocketTurn) => Promise<void> {
  const id = ({ viewer, index }: SocketTurn): string => `${plan.runId}-${label}-${viewer.number}-${index}z`;
  const bySeat = Object.entries(ofViewer).map(([name, fill]) => [name, ({ seat }: SocketTurn) => fill(seat)]);
  const placeholders: Placeholders<SocketTurn> = { ...Object.fromEntries(bySeat), ...OF_TURN, id };
  const request = compileRequest(load, placeholders);
  const message = load.send === undefined ? undefined : compileTemplate(load.send, 'json', placeholders);
  const hasId = JSON.stringify(load).includes('{{id}}');
  return async (turn) => {
    // A target may fan a write out before it answers, so the watch begins first.
    const cancel = hasId ? turn.expectMessage(id(turn)) : undefined;
    const isSent = message ? turn.sendOnSocket(message(turn)) : (await turn.send(request(turn))).ok;
    if (!isSent) cancel?.();
  };
}
