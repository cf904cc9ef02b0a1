import { deriveSeed, drawAt, type Random, seededRandom } from '../../contract/random.ts';

/** A playlist as it stood at one version, and the seed of its shuffle: all that its order depends on. */
export interface Shuffle {
  readonly source: number;
  readonly sourceVersion: number;
  readonly seed: number;
}

/** Each source draws on this many tracks of its own. */
export const TRACKS_PER_SOURCE = 20;
const ARTISTS_PER_SOURCE = 5;
const LEFT_OUT_SHARE = 0.2;

export const artistOf = (track: number): number => Math.floor(track / (TRACKS_PER_SOURCE / ARTISTS_PER_SOURCE));

/** The catalogue, which every device has. Each version leaves out other tracks, but never the first. */
export function playlistOf({ source, sourceVersion }: Omit<Shuffle, 'seed'>): number[] {
  const edit = deriveSeed(sourceVersion, 'playlist');
  const tracks: number[] = [];
  for (let place = 0; place < TRACKS_PER_SOURCE; place++) {
    const track = source * TRACKS_PER_SOURCE + place;
    if (place === 0 || drawAt(edit, track) >= LEFT_OUT_SHARE) tracks.push(track);
  }
  return tracks;
}

/** Fisher-Yates. */
export function shuffled(tracks: readonly number[], random: Random): number[] {
  const order = [...tracks];
  for (let last = order.length - 1; last > 0; last--) {
    const drawn = Math.floor(random() * (last + 1));
    [order[last], order[drawn]] = [order[drawn] ?? 0, order[last] ?? 0];
  }
  return order;
}

/** Keeps to the given order as far as it can. No artist comes twice running, if any order avoids that. */
export function spreadArtists(tracks: readonly number[]): number[] {
  const waiting = [...tracks];
  const left = new Map<number, number>();
  const leftBy = (track: number): number => left.get(artistOf(track)) ?? 0;
  for (const track of tracks) left.set(artistOf(track), leftBy(track) + 1);
  const order: number[] = [];
  let previous: number | undefined;
  const differs = (track: number): boolean => artistOf(track) !== previous;
  // An artist with over half of what is left needs every other place from here on.
  const isUrgent = (track: number): boolean => differs(track) && 2 * leftBy(track) > waiting.length;
  while (waiting.length > 0) {
    const urgent = waiting.findIndex(isUrgent);
    const [track = 0] = waiting.splice(urgent >= 0 ? urgent : Math.max(0, waiting.findIndex(differs)), 1);
    previous = artistOf(track);
    left.set(previous, leftBy(track) - 1);
    order.push(track);
  }
  return order;
}

/** The order is never stored or sent. The server and each device work it out. */
export function orderOf(shuffle: Shuffle, random: Random = seededRandom(shuffle.seed, 'shuffle')): number[] {
  return spreadArtists(shuffled(playlistOf(shuffle), random));
}
