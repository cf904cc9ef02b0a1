import { z } from 'zod';
import { epochMsOrNow } from '../../stack-api/requests.ts';
import { TRACKS_PER_SOURCE } from './order.ts';
import { REPEAT_MODES } from './state.ts';

export const SOURCES = 1_000_000;
export const MAX_OFFLINE_PLAYS = 1000;
const DAY_MS = 86_400_000;

export const inputsPath = (listener: string): string => `/v1/listeners/${listener}/inputs`;

const whole = z.int().min(0);
const source = whole.lt(SOURCES, 'There is no such source.');
const track = whole.lt(SOURCES * TRACKS_PER_SOURCE, 'There is no such track.');
const seed = z.uint32();
const positionMs = whole.max(DAY_MS, 'A position is at most a day.');
const place = z.strictObject({ source, sourceVersion: z.uint32(), seed, index: whole, track, positionMs });

const actionSchema = z.discriminatedUnion('kind', [
  /** Plays on the device that asks, from where playback was or from the top of a source. */
  z.strictObject({ kind: z.literal('play'), from: z.strictObject({ source, seed }).optional() }),
  z.strictObject({ kind: z.literal(['pause', 'skip', 'take-over', 'edit-playlist']) }),
  z.strictObject({ kind: z.literal('seek'), positionMs }),
  z.strictObject({ kind: z.literal('repeat'), mode: z.enum(REPEAT_MODES) }),
  z.strictObject({ kind: z.literal('play-next'), track }),
  /** The track was played to its end, which counts as a play. */
  z.strictObject({ kind: z.literal('finish'), track }),
  /** The device is back, with the tracks that it played while offline. */
  z.strictObject({ kind: z.literal('return'), place, played: z.array(track).max(MAX_OFFLINE_PLAYS) }),
  z.strictObject({ kind: z.literal('heartbeat'), version: whole, positionMs }),
]);

export const inputSchema = z.strictObject({
  /** An input that is sent again with the same id is applied once. */
  id: z.string().regex(/^[\w-]{1,64}$/, 'An id is 1 to 64 letters, digits, hyphens and underscores.'),
  /** When the input was due, which is where delivery age starts. */
  sentAt: epochMsOrNow,
  device: whole,
  deviceClockMs: z.number(),
  action: actionSchema,
});

export type Action = z.output<typeof actionSchema>;
export type Heartbeat = Extract<Action, { kind: 'heartbeat' }>;
export type Command = Exclude<Action, Heartbeat>;

export interface Input<Kind extends Action = Action> {
  readonly device: number;
  readonly deviceClockMs: number;
  readonly action: Kind;
}

/** The plays that an action adds to the counts. */
export function playsIn(action: Action): readonly number[] {
  if (action.kind === 'return') return action.played;
  return action.kind === 'finish' ? [action.track] : [];
}
