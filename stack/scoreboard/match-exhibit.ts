import { formatCount } from '../../contract/format.ts';
import type { MetricsSource } from '../../runner/metrics/discovery.ts';
import { ENGINE_PATHS, SNAPSHOT_HEADERS } from '../../stack-api/wire.ts';
import type { Exhibit, ExhibitOptions } from './exhibit.ts';
import { type Exhibition, planExhibition, playExhibition } from './live-match.ts';
import { serveScoreboard } from './scoreboard-server.ts';

function trafficLine({ scenario, traffic }: Exhibition): string {
  const events = traffic.items[0]?.length ?? 0;
  if (events === 0) return 'none';
  const { match, rate } = scenario.publish;
  return `${match ?? `a generated match, seed ${scenario.seed}`}: ${formatCount(events)} events at ${formatCount(rate)}/s`;
}

/** A match, and its scoreboard. The port is taken at once, so that a busy one stops the command before the system starts. */
export async function matchExhibit(
  { port, perSecond }: ExhibitOptions,
  match: { seed: number; file: string | undefined },
): Promise<Exhibit> {
  const exhibition = await planExhibition({ ...match, eventsPerSecond: perSecond });
  const [topic = ''] = exhibition.traffic.topics;
  let gateways: MetricsSource[] = [];
  const scoreboard = await serveScoreboard({ port, topic, gateways: () => gateways });
  return {
    launch: { target: exhibition.scenario.target },
    enginePath: ENGINE_PATHS.events(topic),
    async open({ gatewayUrls }) {
      gateways = gatewayUrls.map((url, index) => ({ name: `gateway-${index + 1}`, url }));
      return [
        ['Scoreboard', `${scoreboard.url}/`],
        ['Topic', `${topic} (a snapshot request names it in ${SNAPSHOT_HEADERS.topic})`],
        ['Traffic', trafficLine(exhibition)],
      ];
    },
    play: ({ engineUrl }, signal) => playExhibition(exhibition, engineUrl, signal),
    close: scoreboard.close,
  };
}
