import { BASE } from '../cost/cells.ts';
import { withServer } from '../cost/measure.ts';
import { isFlat } from './footprint.ts';
import { publishUrl, startRun, type TrialFlags } from './whole-run.ts';

const SAMPLES = 10;
/** A viewer whose stay is over before it has connected never reaches the server, so the run plans more. */
const SPARE = 1.1;

/** Viewers come and go during a slow feed, until the server has seen so many. */
export function cycles({
  clientNode,
  plain,
  cycles = 200_000,
  rate = plain ? 4000 : 1000,
  viewers = 500,
}: TrialFlags): Promise<boolean> {
  const cell = { ...BASE, viewers, joinsPerSecond: rate, churnMs: Math.ceil((1000 * viewers) / rate), tls: !plain };
  return withServer(cell, clientNode, async (setting, supervisor) => {
    const duration = `${Math.ceil((SPARE * cycles) / rate) + 2}s`;
    const run = startRun(setting, supervisor, { duration, publish: { url: publishUrl(setting, 'http') } });
    await run.until('opened', viewers);
    const samples = [];
    for (let sample = 1; sample <= SAMPLES; sample++) {
      // The number of viewers that are connecting or closing varies, so a sample has the fewest descriptors since the last.
      let workerDescriptors = Infinity;
      const { opened } = await run.until('opened', (cycles * sample) / SAMPLES, () => {
        workerDescriptors = Math.min(workerDescriptors, run.footprint().workerDescriptors);
      });
      samples.push({ cycles: opened, ...run.footprint(), workerDescriptors });
    }
    const { verdict } = await run.result();
    return isFlat(samples, viewers / 5) && verdict === 'pass';
  });
}
