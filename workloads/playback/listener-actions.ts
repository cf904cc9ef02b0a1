import type { Random } from '../../contract/random.ts';
import { commanded } from './commands.ts';
import { type Command, MAX_OFFLINE_PLAYS, SOURCES } from './inputs.ts';
import { nowPlaying, type Playback, REPEAT_MODES, settled } from './state.ts';

const TRACK_MS = 180_000;
const RESUME_SHARE = 0.7;

const below = (limit: number, random: Random): number => Math.floor(random() * limit);

export const somePositionMs = (random: Random): number => below(TRACK_MS, random);

/** What a listener does next, given what the device in their hand shows. */
export function nextCommand(playback: Playback, random: Random): Command {
  if (playback.owner === null)
    return { kind: 'play', from: { source: below(SOURCES, random), seed: below(2 ** 32, random) } };
  if (playback.status === 'paused' && random() < RESUME_SHARE) return { kind: 'play' };
  const choices: Command[] = [
    { kind: 'pause' },
    { kind: 'skip' },
    { kind: 'finish', track: nowPlaying(playback) },
    { kind: 'seek', positionMs: somePositionMs(random) },
    { kind: 'take-over' },
    { kind: 'repeat', mode: REPEAT_MODES[below(REPEAT_MODES.length, random)] ?? 'off' },
    { kind: 'edit-playlist' },
  ];
  if (playback.playNext.length === 0) choices.push({ kind: 'play-next', track: below(SOURCES, random) });
  return choices[below(choices.length, random)] ?? { kind: 'pause' };
}

/** What a device has done since it lost its connection. */
export interface Absence {
  readonly playback: Playback;
  readonly played: readonly number[];
}

/** An offline device plays one more track by the same rules as the server, and gets some way into the next. */
export function playedOn(absence: Absence, random: Random): Absence {
  if (absence.played.length === MAX_OFFLINE_PLAYS) return absence;
  const track = nowPlaying(absence.playback);
  const playback = commanded(absence.playback, { device: 0, deviceClockMs: 0, action: { kind: 'finish', track } });
  return { playback: { ...playback, positionMs: somePositionMs(random) }, played: [...absence.played, track] };
}

export const returnFrom = ({ playback, played }: Absence): Command => ({
  kind: 'return',
  place: settled(playback),
  played: [...played],
});
