import { Rejection } from '../../stack-api/workload.ts';
import type { Command, Input } from './inputs.ts';
import { inPlaylistVersion, type Place, type Playback, placeAt, settled, skipped } from './state.ts';

export const MAX_PLAY_NEXT = 10;

function playlistEdited(state: Playback): Partial<Playback> {
  const place = inPlaylistVersion(state, state.sourceVersion + 1);
  // While a track from "play next" is playing, the position is in that track, so an edit of the playlist keeps it.
  return state.interlude === null ? place : { ...place, positionMs: state.positionMs };
}

/** The device's place replaces the server's, but an edit that it missed is not undone. */
function returnedTo(state: Playback, reported: Place): Place {
  const place = settled(reported);
  const missedEdit = place.source === state.source && place.sourceVersion < state.sourceVersion;
  return missedEdit ? inPlaylistVersion(place, state.sourceVersion) : place;
}

function changeOf(state: Playback, { device, action }: Input<Command>): Partial<Playback> {
  switch (action.kind) {
    case 'play': {
      const start = action.from && { ...placeAt({ ...action.from, sourceVersion: 0 }, 0), interlude: null };
      return { ...start, status: 'playing', owner: device };
    }
    case 'pause':
      return { status: 'paused' };
    case 'skip':
      return skipped(state);
    case 'finish':
      return state.repeat === 'one' ? { positionMs: 0 } : skipped(state);
    case 'seek':
      return { positionMs: action.positionMs };
    case 'take-over':
      return { owner: device };
    case 'repeat':
      return { repeat: action.mode };
    case 'play-next':
      if (state.playNext.length >= MAX_PLAY_NEXT)
        throw new Rejection('action.track', `"Play next" holds at most ${MAX_PLAY_NEXT} tracks.`);
      return { playNext: [...state.playNext, action.track] };
    case 'edit-playlist':
      return playlistEdited(state);
    case 'return':
      return { ...returnedTo(state, action.place), interlude: null };
  }
}

/** A command is what the listener asked for, so it applies whoever sent it and whatever version they had seen. */
export function commanded(state: Playback, input: Input<Command>): Playback {
  return { ...state, ...changeOf(state, input), version: state.version + 1 };
}
