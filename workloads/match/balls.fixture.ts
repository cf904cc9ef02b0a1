import type { TrafficRequest } from '../../stack-api/workload.ts';
import type { Ball, Correction, MatchEvent } from './events.ts';
import { match } from './workload.ts';

/** A dot ball, unless `changes` say otherwise. */
export function ball(number: number, changes: Partial<Ball> = {}): Ball {
  const players = { batter: 'Ann', nonStriker: 'Bea', bowler: 'Zoe' };
  return { type: 'ball', innings: 1, team: 'Reds', over: 0, ball: number, ...players, runs: 0, ...changes };
}

export function correction(target: number, corrected: Ball): Correction {
  return { type: 'correction', target, ball: corrected, reason: 'Replay', scorer: 'Sam' };
}

/** Admits and advances event by event, as the engine does. */
export function score(inputs: readonly unknown[]) {
  const history: MatchEvent[] = [];
  let state = match.rules.fold([]);
  for (const input of inputs) {
    const event = match.rules.admit(input, state, history);
    history.push(event);
    state = match.rules.advance(state, event, history);
  }
  return state;
}

export function request(changes: Partial<TrafficRequest> = {}, file?: string): TrafficRequest {
  const publish = { at: 0, rate: 1, cues: [], match: file };
  return { seed: 1, topic: 'topic-1', count: 100, cues: new Map(), publish, ...changes };
}

export async function eventsOf(changes: Partial<TrafficRequest> = {}, file?: string) {
  return (await match.traffic(request(changes, file))).map((item) => item.data);
}
