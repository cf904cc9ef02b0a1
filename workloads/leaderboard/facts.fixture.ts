import { seededRandom } from '../../contract/random.ts';
import type { Fact } from './facts.ts';
import { MAX_SCORE, SECONDS } from './standing.ts';

/** Few players, scores and seconds, so that there are ties, and some at the limits of the encoding. */
export function someFacts(seed: number, count = 300): Fact[] {
  const random = seededRandom(seed, 'facts');
  const pick = (items) => items[Math.floor(random() * items.length)];
  const playerOf = (run) => `p${run % 60}`;
  return Array.from({ length: count }, (_, run) => {
    const [draw, other] = [random(), Math.floor(random() * count)];
    if (draw < 0.02) return { kind: 'ban', player: playerOf(other), sentAt: run };
    if (draw < 0.2) return { kind: 'removal', player: playerOf(other), runId: `r${other}`, sentAt: run };
    return {
      kind: 'run',
      player: playerOf(run),
      runId: `r${run}`,
      score: random() < 0.05 ? MAX_SCORE : pick([0, 50, 99, 100, 101, 199, 200, 350, 400]),
      second: pick([0, 1, 2, SECONDS - 1]),
      week: pick([7, 7, 8, null]),
      sentAt: run,
    };
  });
}

/** In another order, with each fact one to three times. */
export function reorderedWithRetries(facts: Fact[], seed: number): Fact[] {
  const random = seededRandom(seed, 'order');
  return facts
    .flatMap((fact) => Array.from({ length: 1 + Math.floor(random() * 3) }, () => ({ fact, at: random() })))
    .sort((a, b) => a.at - b.at)
    .map(({ fact }) => fact);
}
