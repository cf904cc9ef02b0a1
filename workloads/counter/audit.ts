import type { SystemAudit } from '../../stack-api/workload.ts';
import { type Batch, PARTITIONS } from './clicks.ts';
import { type Counts, keyOf } from './counts.ts';
import type { CounterOptions } from './design.ts';
import type { SentClicks } from './driver.ts';
import { LISTENERS } from './listener.ts';
import type { Total } from './total.ts';

/** Clicks that were counted twice make a total jump, so its largest rise is the first moment to look at. */
function largestRise(system: SystemAudit<Total, CounterOptions, SentClicks>, link: string): string {
  let before = 0;
  let largest = { rise: 0, words: '' };
  for (const { sequence, sentAt, data } of system.topicEvents(link)) {
    const { total } = data as Total;
    const rise = total - before;
    if (rise > largest.rise)
      largest = {
        rise,
        words: `. Its largest rise, of ${rise}, was event ${sequence}, dated ${system.runTimeOf(sentAt)}`,
      };
    before = total;
  }
  return largest.words;
}

/** Compares the log with what was sent, and each service with the log. Its sum shares no code with theirs. */
export async function audit(system: SystemAudit<Total, CounterOptions, SentClicks>): Promise<void> {
  const { record, topics, notes } = system;
  const store = await system.store();
  const logged = new Map<string, number>();
  const ends = new Map<string, number>();
  for (const partition of PARTITIONS) {
    const log = await system.log<Batch>(partition);
    const end = await log.replay(0, (entries) => {
      for (const { value } of entries) logged.set(value.link, (logged.get(value.link) ?? 0) + value.users.length);
    });
    ends.set(partition, end);
  }

  async function progressOf(service: string): Promise<{ isCaughtUp: boolean; totals: Map<string, number> }> {
    const all = await Promise.all(PARTITIONS.map((partition) => store.get<Counts>(keyOf(service, partition))));
    return {
      isCaughtUp: PARTITIONS.every((partition, index) => (all[index]?.through ?? 0) === ends.get(partition)),
      totals: new Map(all.flatMap((counts) => counts?.totals ?? [])),
    };
  }

  await system.until(async () => {
    const progress = await Promise.all(['aggregator', ...LISTENERS].map(progressOf));
    const states = await system.topicStates();
    const isPublished = (link: string): boolean => states.get(link)?.total === (progress[0]?.totals.get(link) ?? 0);
    return progress.every(({ isCaughtUp }) => isCaughtUp) && topics.every(isPublished);
  });

  const states = await system.topicStates();
  const listeners = await Promise.all(LISTENERS.map(progressOf));
  for (const link of topics) {
    const clicks = logged.get(link) ?? 0;
    const sum = (kind: 'acknowledged' | 'doubtful'): number =>
      notes.reduce((total, sent) => total + (sent.get(link)?.[kind] ?? 0), 0);
    record('clicksLogged', clicks >= sum('acknowledged') && clicks <= sum('acknowledged') + sum('doubtful'));
    const total = states.get(link)?.total;
    system.rule(
      'exactTotal',
      total === clicks,
      () => `${link} shows ${total ?? 'no'} clicks, and its log has ${clicks}${largestRise(system, link)}`,
    );
    for (const { totals } of listeners) record('servicesReadAll', (totals.get(link) ?? 0) === clicks);
  }
}
