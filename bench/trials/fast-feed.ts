import { formatMs } from '../../contract/format.ts';
import { BASE } from '../cost/cells.ts';
import { withServer } from '../cost/measure.ts';
import { isFlat } from './footprint.ts';
import { isExact, publishUrl, startRun, type TrialFlags } from './whole-run.ts';

const PUBLISH_AT_SECONDS = 2;
const SAMPLES = 10;

/** Every viewer gets every event of one fast topic, which is published over a WebSocket. */
export function fastFeed({ clientNode, viewers = 100, rate = 10_000, seconds = 60 }: TrialFlags): Promise<boolean> {
  return withServer({ ...BASE, viewers }, clientNode, async (setting, supervisor) => {
    const until = PUBLISH_AT_SECONDS + seconds;
    const publish = {
      url: publishUrl(setting, 'ws'),
      at: `${PUBLISH_AT_SECONDS}s`,
      until: `${until}s`,
      rate: `${rate}/s`,
      size: BASE.eventBytes,
    };
    // The last second keeps the end of the run out of the last sample.
    const run = startRun(setting, supervisor, { duration: `${until + 1}s`, publish });
    const samples = [];
    for (let sample = 1; sample <= SAMPLES; sample++) {
      const { published } = await run.until('published', Math.floor((rate * seconds * sample) / SAMPLES));
      samples.push({ published, ...run.footprint() });
    }
    const result = await run.result();
    const { published } = await setting.server.counts();
    console.log(
      `The server took ${published} events, and the run counted ${result.events.accepted}. p99 age: ${formatMs(result.deliveryAge.p99)}.`,
    );
    return [
      isFlat(samples),
      await isExact(setting, result),
      published === result.events.accepted,
      result.verdict === 'pass',
    ].every(Boolean);
  });
}
