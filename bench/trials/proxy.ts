import { formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { PortClaims } from '../../stack/processes/ports.ts';
import { BASE } from '../cost/cells.ts';
import { withServer } from '../cost/measure.ts';
import { isExact, joinOverMs, LEAD_MS, publishUrl, startRun, type TrialFlags } from './whole-run.ts';

const DELAY_MS = 300;
const WITHIN_MS = 10;
const FEW_VIEWERS = 100;
const PHASE_MS = 10_000;

/** A crowd watches through a proxy, first as it is and then delayed. Gives nothing unless all went right. */
function throughProxy(clientNode: string, viewers: number, joins: number, rate: number): Promise<Result | undefined> {
  return withServer({ ...BASE, viewers, joinsPerSecond: joins }, clientNode, async (setting, supervisor) => {
    const { server } = setting;
    const claims = new PortClaims();
    const proxies: Record<string, { listen: number; to: number }> = {};
    for (const to of server.ports) proxies[`port-${to}`] = { listen: await claims.claim(), to };
    const urls = server.urls.map((url) => url.replace(/(?<=:)\d+/, (port) => `${proxies[`port-${port}`]?.listen}`));
    const plainAtMs = LEAD_MS + joinOverMs(setting) + 2000;
    const delayAtMs = plainAtMs + PHASE_MS;
    // The events at either end of the delay get only part of it.
    const span = (fromMs: number): object => ({ from: `${fromMs + 500}ms`, until: `${fromMs + PHASE_MS - 1500}ms` });
    const run = startRun({ ...setting, server: { ...server, urls } }, supervisor, {
      duration: `${delayAtMs + PHASE_MS + 3000}ms`,
      proxies,
      publish: { url: publishUrl(setting, 'http'), at: `${plainAtMs}ms`, rate: `${rate}/s`, size: BASE.eventBytes },
      faults: Object.keys(proxies).map((on) => ({
        at: `${delayAtMs}ms`,
        delay: `${DELAY_MS}ms`,
        on,
        for: `${PHASE_MS}ms`,
      })),
      windows: { plain: span(plainAtMs), delayed: span(delayAtMs) },
    });
    const result = await run.result().finally(() => claims.release());
    const [plain, delayed] = ['plain', 'delayed'].map((name) =>
      formatMs(result.windows[name]?.deliveryAge.p50 ?? null),
    );
    console.log(
      `${result.viewers.peak} viewers through ${server.ports.length} proxy. Median age: ${plain} as it is, and ${delayed} with the delay. The proxy's longest lag: ${formatMs(result.generator.proxyLag)}.`,
    );
    const isWhole = result.verdict === 'pass' && result.viewers.peak === viewers && result.disconnects === 0;
    return (await isExact(setting, result)) && isWhole ? result : undefined;
  });
}

/**
 * A delay reads true for a few viewers, and one proxy carries a crowd with nothing lost. The delay is not judged on the
 * crowd, whose ages include the time that each broadcast takes.
 */
export async function proxy({ clientNode, viewers = 10_000, rate = 1000 }: TrialFlags): Promise<boolean> {
  const few = await throughProxy(clientNode, FEW_VIEWERS, rate, 10);
  const crowd = await throughProxy(clientNode, viewers, rate, 1);
  return Math.abs((few?.windows.delayed?.deliveryAge.p50 ?? 0) - DELAY_MS) <= WITHIN_MS && crowd !== undefined;
}
