import { setTimeout as sleep } from 'node:timers/promises';
import { formatMs } from '../../contract/format.ts';
import { BASE } from '../cost/cells.ts';
import { withServer } from '../cost/measure.ts';
import { usageOf } from '../cost/process-tree.ts';
import { isExact, joinOverMs, LEAD_MS, startRun, type TrialFlags } from './whole-run.ts';

const BROADCAST_EVERY_MS = 5000;
const BROADCASTS = 3;
/** While the crowd arrives there are fewer, since the server needs its time for handshakes. */
const ARRIVING_BROADCAST_EVERY_MS = 20_000;

/** A large crowd arrives during a slow feed, and then all of it gets a few broadcasts. */
export function crowd({ clientNode, plain, viewers = 100_000, rate = 800 }: TrialFlags): Promise<boolean> {
  return withServer(
    { ...BASE, viewers, joinsPerSecond: rate, tls: !plain },
    clientNode,
    async (setting, supervisor) => {
      const { server } = setting;
      const duration = `${LEAD_MS + joinOverMs(setting) + (BROADCASTS + 1) * BROADCAST_EVERY_MS}ms`;
      const maxSilence = `${Math.min(joinOverMs(setting), ARRIVING_BROADCAST_EVERY_MS) + BROADCASTS * BROADCAST_EVERY_MS}ms`;
      const run = startRun(setting, supervisor, { duration, maxSilence });
      const serverFromUs = usageOf(server.pids).cpuUs;
      const step = Math.ceil((rate * ARRIVING_BROADCAST_EVERY_MS) / 1000);
      let sequence = 0;
      for (let joins = step; joins < viewers; joins += step) {
        await run.until('opened', joins);
        await server.broadcast(++sequence, Date.now());
        console.log(`${joins} viewers have joined.`);
      }
      await run.until('opened', viewers);
      const serverJoinUs = (usageOf(server.pids).cpuUs - serverFromUs) / viewers;
      console.table([
        { viewers, serverProcesses: server.pids.length, serverJoinUs: Math.round(serverJoinUs), ...run.footprint() },
      ]);
      for (let count = 0; count < BROADCASTS; count++)
        await sleep(count === 0 ? 1000 : BROADCAST_EVERY_MS).then(() => server.broadcast(++sequence, Date.now()));
      const result = await run.result();
      console.log(
        `Peak viewers ${result.viewers.peak}, p99 join ${formatMs(result.joinTime.p99)}, p99 age ${formatMs(result.deliveryAge.p99)}.`,
      );
      // The counts may differ by viewers that were still joining during a broadcast, so the verdict decides.
      await isExact(setting, result);
      return result.verdict === 'pass' && result.viewers.peak === viewers;
    },
  );
}
