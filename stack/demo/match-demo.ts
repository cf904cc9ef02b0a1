import { resolve } from 'node:path';
import { formatCount } from '../../contract/format.ts';
import { Publishing } from '../../loadgen/publishing/publishing.ts';
import { RunClock } from '../../loadgen/run-clock.ts';
import { Tally } from '../../loadgen/tally/tally.ts';
import { ENGINE_PATHS, SNAPSHOT_HEADERS } from '../../stack-api/wire.ts';
import { type StackScenario, stackScenarioSchema } from '../scenario/stack-scenario.ts';
import { serveScoreboard } from '../scoreboard/scoreboard-server.ts';
import { openStackFeed } from '../target/stack-feed.ts';
import { planTraffic } from '../target/stack-traffic.ts';
import { loadWorkload } from '../workloads.ts';
import type { Demo, DemoOptions } from './demo.ts';

/** This is more than any real match has, and few enough to work out beforehand. */
const EVENTS = 10_000;
const FIRST_WICKET = 10;
const WICKET_EVERY = 28;

export interface MatchChoice {
  readonly seed: number;
  /** A Cricsheet file to play in place of a generated match. */
  readonly file: string | undefined;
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

/** A scenario with no viewers of its own, which only publishes the match. */
function matchScenario(eventsPerSecond: number, { seed, file }: MatchChoice): StackScenario {
  const defaults = stackScenarioSchema.parse({
    name: 'stack',
    duration: '1s',
    target: { stack: 'match' },
    viewers: [{ name: 'guests', count: 1 }],
  });
  const stepMs = 1000 / (eventsPerSecond || 1);
  const plays = eventsPerSecond > 0;
  return {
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
}

/** Plays a match and serves its scoreboard. The port is taken at once, so that a busy one is found before the system starts. */
export async function matchDemo({ port, perSecond }: DemoOptions, choice: MatchChoice): Promise<Demo> {
  const scenario = matchScenario(perSecond, choice);
  const traffic = await planTraffic(scenario, await loadWorkload(scenario.target.stack), '');
  const [topic = ''] = traffic.topics;
  const events = traffic.items[0]?.length ?? 0;
  const { match = `a generated match, seed ${scenario.seed}`, rate } = scenario.publish;
  let gateways: { name: string; url: string }[] = [];
  const scoreboard = await serveScoreboard({ port, topic, gateways: () => gateways });
  return {
    launch: { target: scenario.target },
    enginePath: ENGINE_PATHS.events(topic),
    async open({ components }) {
      gateways = components.flatMap(({ kind, name, url }) => (kind === 'gateway' && url ? { name, url } : []));
      return [
        ['Scoreboard', `${scoreboard.url}/`],
        ['Topic', `${topic} (a snapshot request names it in ${SNAPSHOT_HEADERS.topic})`],
        ['Traffic', events === 0 ? 'none' : `${match}: ${formatCount(events)} events at ${formatCount(rate)}/s`],
      ];
    },
    async play({ engineUrl }, signal) {
      if (events === 0) return;
      const feed = await openStackFeed(scenario, traffic, engineUrl);
      let accepted = 0;
      // Publishing keeps trying for as long as the engine is away.
      await new Publishing(feed, new RunClock(signal), new Tally(), Infinity, () => accepted++).run();
      await feed.publisher.close();
      if (signal.aborted) return;
      console.log(`The match is over: the engine accepted ${formatCount(accepted)} of ${formatCount(events)} events.`);
    },
    close: scoreboard.close,
  };
}
