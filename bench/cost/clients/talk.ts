import { broadcastEveryMs, broadcastsOf, WARM_UP_BROADCASTS } from '../cells.ts';
import { eventText } from '../servers/event.ts';
import type { Job } from './client.ts';

/** Before each spell of talk, for the harness to find everything quiet and take its readings. */
const QUIET_MS = 4000;

export interface Talk {
  /** With a scenario's placeholders. */
  readonly text: string;
  readonly everyMs: number;
  /** The warm-up, and then what is measured. Times count from the client's start. */
  readonly spells: readonly { readonly atMs: number; readonly untilMs: number }[];
}

/** What each talker of a chat writes, and when. */
export function talkOf({ cell, leadMs, joinOverMs }: Job): Talk {
  const everyMs = Math.round(broadcastEveryMs(cell));
  let untilMs = leadMs + joinOverMs;
  const spells = [WARM_UP_BROADCASTS, broadcastsOf(cell)].map((turns) => {
    const atMs = untilMs + QUIET_MS;
    untilMs = atMs + turns * everyMs;
    return { atMs, untilMs };
  });
  const fields = { topic: '{{topic}}', from: '{{viewer}}', seq: '{{sequence}}', ts: '{{sentAt}}' };
  return { text: eventText(fields, cell.eventBytes).replace(/"({{(?:sequence|sentAt)}})"/g, '$1'), everyMs, spells };
}
