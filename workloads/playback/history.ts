/** Judges a listener by what its devices sent and saw. It shares no code with the rules, and ignores their versions. */

import type { Action } from './inputs.ts';

/** An input that was not refused. */
export interface Sent {
  readonly kind: Action['kind'];
  readonly device: number;
  readonly played: readonly number[];
  /**
   * The sequence in its receipt. It is null if none came, so the input may have been applied at any point or not at
   * all.
   */
  readonly sequence: number | null;
}

/** A device showed "paused" at one sequence, and next "playing" at another. */
export interface Resume {
  readonly after: number;
  readonly by: number;
}

/** A heartbeat that was answered. */
export interface AnsweredHeartbeat {
  /** The sequence that its device showed when it was made. */
  readonly seen: number;
  /** Null if it was refused. */
  readonly sequence: number | null;
}

export interface ListenerHistory {
  readonly heartbeats: AnsweredHeartbeat[];
  readonly sent: Sent[];
  readonly resumes: Resume[];
}

export function wasAskedFor({ after, by }: Resume, sent: readonly Sent[]): boolean {
  return sent.some(
    ({ kind, sequence }) => kind === 'play' && (sequence === null || (sequence > after && sequence <= by)),
  );
}

/** Whether a device was the last to claim playback before a sequence. */
export function wasOwner(device: number, atSequence: number, sent: readonly Sent[]): boolean {
  let last = { device: -1, sequence: 0 };
  for (const { kind, device: claimant, sequence } of sent) {
    if (kind !== 'play' && kind !== 'take-over') continue;
    if (sequence === null) {
      if (claimant === device) return true;
    } else if (sequence < atSequence && sequence > last.sequence) last = { device: claimant, sequence };
  }
  return last.device === device;
}

/** A heartbeat must not be applied if a command came between what its device saw and it, and only a command may stop it. */
export function wasRightlyAnswered({ seen, sequence: appliedAt }: AnsweredHeartbeat, sent: readonly Sent[]): boolean {
  const commands = sent.flatMap(({ kind, sequence }) => (kind === 'heartbeat' ? [] : [sequence]));
  if (appliedAt === null) return commands.some((sequence) => sequence === null || sequence > seen);
  return !commands.some((sequence) => sequence !== null && sequence > seen && sequence < appliedAt);
}

/** For each track that was played or counted, whether its count has each acknowledged play and none that was not sent. */
export function playCountsHold(playsByTrack: Readonly<Record<number, number>>, sent: readonly Sent[]): boolean[] {
  const all = sent.flatMap(({ played }) => played);
  const acknowledged = sent.flatMap(({ played, sequence }) => (sequence === null ? [] : played));
  return [...new Set([...all, ...Object.keys(playsByTrack).map(Number)])].map((track) => {
    const among = (plays: readonly number[]): number => plays.filter((each) => each === track).length;
    const counted = playsByTrack[track] ?? 0;
    return counted >= among(acknowledged) && counted <= among(all);
  });
}
