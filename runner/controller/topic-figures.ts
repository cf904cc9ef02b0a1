import { MOST_TOPICS, WRONGS } from '../../contract/evidence.ts';
import type { TopicFigures, Topics } from '../../contract/evidence-schema.ts';
import type { TopicAccount } from '../../loadgen/ledger/wrongs.ts';
import { type Plan, topicName } from '../../loadgen/plan/plan.ts';
import { type WasReturned, wrongOf } from '../../loadgen/tally/corruption.ts';

type Merged = Omit<TopicAccount, 'wrongs'> & { readonly wrongs: Record<string, number> };

const troubleOf = (topic: TopicFigures): number => WRONGS.reduce((sum, wrong) => sum + topic[wrong], topic.wrongState);
const tenths = (ms: number): number => Math.max(0, Math.ceil(ms * 10) / 10);

/** Merges the workers' accounts of each topic. */
export class TopicTotals {
  readonly #topics = new Map<number, Merged>();

  add(accounts: readonly TopicAccount[]): void {
    for (const { topic, arrived, totalAgeMs, worstAgeMs, wrongs = {} } of accounts) {
      const merged = this.#of(topic);
      merged.arrived += arrived;
      merged.totalAgeMs += totalAgeMs;
      merged.worstAgeMs = Math.max(merged.worstAgeMs, worstAgeMs);
      for (const [counter, count = 0] of Object.entries(wrongs)) this.count(topic, counter, count);
    }
  }

  count(topic: number, counter: string, count: number): void {
    const { wrongs } = this.#of(topic);
    wrongs[counter] = (wrongs[counter] ?? 0) + count;
  }

  /** The topics where most went wrong, and then the slowest. null for a run with one topic. */
  toResult(plan: Plan, wasReturned: WasReturned | undefined): Topics | null {
    if (plan.topics.count === 1) return null;
    const all = [...this.#topics.values()].map(({ topic, arrived, totalAgeMs, worstAgeMs, wrongs }): TopicFigures => {
      const counts = { lost: 0, duplicated: 0, reordered: 0, misrouted: 0, corrupted: 0 };
      for (const [counter, count] of Object.entries(wrongs)) {
        const wrong = wrongOf(counter, wasReturned);
        if (wrong !== undefined) counts[wrong] += count;
      }
      return {
        name: topicName(plan, topic),
        expected: arrived + counts.lost,
        ...counts,
        wrongState: wrongs.wrongState ?? 0,
        meanArrivedAge: arrived > 0 ? tenths(totalAgeMs / arrived) : null,
        maxArrivedAge: arrived > 0 ? tenths(worstAgeMs) : null,
      };
    });
    all.sort((a, b) => troubleOf(b) - troubleOf(a) || (b.maxArrivedAge ?? 0) - (a.maxArrivedAge ?? 0));
    const wronged = all.filter((topic) => troubleOf(topic) > 0).length;
    return { count: plan.topics.count, wronged, worst: all.slice(0, MOST_TOPICS) };
  }

  #of(topic: number): Merged {
    const merged = this.#topics.get(topic) ?? { topic, arrived: 0, totalAgeMs: 0, worstAgeMs: 0, wrongs: {} };
    this.#topics.set(topic, merged);
    return merged;
  }
}
