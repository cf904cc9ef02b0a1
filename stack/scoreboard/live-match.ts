import { resolve } from 'node:path';
import { formatCount } from '../../contract/format.ts';
import { Publishing } from '../../loadgen/publishing/publishing.ts';
import { RunClock } from '../../loadgen/run-clock.ts';
import { Tally } from '../../loadgen/tally/tally.ts';
import { type StackScenario, stackScenarioSchema } from '../scenario/stack-scenario.ts';
import { openStackFeed } from '../target/stack-feed.ts';
import { planTraffic, type Traffic } from '../target/stack-traffic.ts';
import { loadWorkload } from '../workloads.ts';

/** Longer than any real match, and quick enough to work out beforehand. */
const EVENTS = 10_000;
const FIRST_WICKET = 10;
const WICKET_EVERY = 28;

export interface ExhibitionOptions {
  readonly eventsPerSecond: number;
  readonly seed: number;
  /** A Cricsheet file to play in place of a generated match. */
  readonly file: string | undefined;
}

/** The match that `grandstand stack` plays, with no crowd of its own. */
export interface Exhibition {
  readonly scenario: StackScenario;
  readonly traffic: Traffic;
}

/** Reversals come early, so that nobody waits long to see one, and thin out, since each refolds all before it. */
function cues(stepMs: number): StackScenario['publish']['cues'] {
  const wickets = Math.floor((EVENTS - FIRST_WICKET) / WICKET_EVERY);
  return Array.from({ length: wickets }, (_, wicket) => {
    const at = (FIRST_WICKET + wicket * WICKET_EVERY) * stepMs;
    const isReversed = Number.isInteger(Math.sqrt(wicket));
    return [{ at, event: 'wicket' }, ...(isReversed ? [{ at: at + stepMs, event: 'reversal' }] : [])];
  }).flat();
}

export async function planExhibition({ eventsPerSecond, seed, file }: ExhibitionOptions): Promise<Exhibition> {
  const defaults = stackScenarioSchema.parse({
    name: 'stack',
    duration: '1s',
    target: { stack: 'match' },
    viewers: [{ name: 'guests', count: 1 }],
  });
  const stepMs = 1000 / (eventsPerSecond || 1);
  const plays = eventsPerSecond > 0;
  const scenario: StackScenario = {
    ...defaults,
    seed,
    duration: plays ? EVENTS * stepMs : 0,
    publish: {
      at: 0,
      rate: 1000 / stepMs,
      match: file === undefined ? undefined : resolve(file),
      cues: plays && file === undefined ? cues(stepMs) : [],
    },
  };
  return { scenario, traffic: await planTraffic(scenario, await loadWorkload(scenario.target.stack), '') };
}

/** Resolves when the match is over, or at once on the signal. While the engine is away, the scorer keeps trying. */
export async function playExhibition(exhibition: Exhibition, engineUrl: string, signal: AbortSignal): Promise<void> {
  const events = exhibition.traffic.items[0]?.length ?? 0;
  if (events === 0) return;
  const feed = await openStackFeed(exhibition.scenario, exhibition.traffic, engineUrl);
  let accepted = 0;
  await new Publishing(feed, new RunClock(signal), new Tally(), Infinity, () => accepted++).run();
  await feed.publisher.close();
  if (signal.aborted) return;
  console.log(`The match is over: the engine accepted ${formatCount(accepted)} of ${formatCount(events)} events.`);
}
