import { once } from 'node:events';
import { join } from 'node:path';
import { EXIT_CODES } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { count, perSecond, wholeNumber } from '../../contract/quantity-schemas.ts';
import { ENGINE_PATHS, GATEWAY_PATHS, SNAPSHOT_HEADERS } from '../../contract/wire.ts';
import { type Exhibition, planExhibition, playExhibition } from '../exhibition/exhibition-match.ts';
import { serveScoreboard } from '../exhibition/scoreboard-server.ts';
import { announce, type MetricsSource } from '../metrics/discovery.ts';
import { Supervisor } from '../processes/supervisor.ts';
import { prepareOutDir } from '../running/outputs.ts';
import { newRunId } from '../running/run-scenario.ts';
import { launchStack, type Stack } from '../stack/launcher.ts';
import { portNumber, readFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';

export interface StackFlags {
  readonly port?: string;
  readonly gateways?: string;
  readonly rate?: string;
  readonly seed?: string;
  readonly match?: string;
  readonly flaw?: string;
  readonly out?: string;
}

const MAX_GATEWAYS = 256;
const gatewayCount = count.refine((gateways) => gateways <= MAX_GATEWAYS, `the limit is ${MAX_GATEWAYS}`);

function sourcesOf({ gatewayUrls, engineUrl }: Stack): MetricsSource[] {
  return [
    ...gatewayUrls.map((url, index) => ({ name: `gateway-${index + 1}`, url })),
    { name: 'engine', url: engineUrl },
  ];
}

function componentLines(system: Stack, topic: string): string[] {
  const sources = sourcesOf(system);
  return system.components.map((component) => {
    const url = sources.find(({ name }) => name === component.name)?.url;
    const urls =
      url === undefined
        ? []
        : component.kind === 'engine'
          ? [url + ENGINE_PATHS.events(topic), url + GATEWAY_PATHS.metrics]
          : [
              url.replace(/^http/, 'ws') + GATEWAY_PATHS.stream,
              url + GATEWAY_PATHS.snapshot,
              url + GATEWAY_PATHS.metrics,
            ];
    return [component.name.padEnd(10), `pid ${component.pid()}`, ...urls].join('  ');
  });
}

function trafficLine({ scenario, traffic }: Exhibition): string {
  const events = traffic.items[0]?.length ?? 0;
  if (events === 0) return 'none';
  const { match, rate } = scenario.publish;
  return `${match ?? `a generated match, seed ${scenario.seed}`}: ${formatCount(events)} events at ${formatCount(rate)}/s`;
}

/** Keeps the bundled system up until it is interrupted, which is its normal end. */
export async function stack(flags: StackFlags): Promise<number> {
  const { rate = '1/s' } = flags;
  const port = readFlag('--port', flags.port ?? '0', portNumber);
  const gatewayTotal = readFlag('--gateways', flags.gateways ?? '2', gatewayCount);
  const exhibition = await planExhibition({
    eventsPerSecond: /^0(\/s)?$/.test(rate) ? 0 : readFlag('--rate', rate, perSecond),
    seed: readFlag('--seed', flags.seed ?? '1', wholeNumber),
    file: flags.match,
  });
  const [topic = ''] = exhibition.traffic.topics;
  const outDir = await prepareOutDir(flags.out, 'stack');
  const logDir = join(outDir, 'logs');
  const signal = interruptSignal();
  const interrupted = once(signal, 'abort');
  const supervisor = new Supervisor();
  const closers: (() => Promise<void>)[] = [() => supervisor.close()];
  try {
    let gateways: MetricsSource[] = [];
    const scoreboard = await serveScoreboard({ port, topic, gateways: () => gateways });
    closers.push(scoreboard.close);
    const system = await launchStack({
      supervisor,
      target: exhibition.scenario.target,
      gateways: gatewayTotal,
      flaw: flags.flaw,
      logDir,
      onReport: () => undefined,
      onCrash: (component, detail) => console.error(`${component} is down, and stays down: it ${detail}`),
    });
    closers.push(system.close);
    gateways = sourcesOf(system).filter(({ name }) => name !== 'engine');
    const discovery = await announce(sourcesOf(system), newRunId(), outDir);
    closers.push(discovery.withdraw);
    console.log(
      [
        ...componentLines(system, topic),
        '',
        `Scoreboard  ${scoreboard.url}/`,
        `Topic       ${topic} (a snapshot request names it in ${SNAPSHOT_HEADERS.topic})`,
        `Traffic     ${trafficLine(exhibition)}`,
        `Discovery   ${discovery.file}`,
        `Logs        ${logDir}`,
        '',
        'Ready. Ctrl-C stops it.',
      ].join('\n'),
    );
    await Promise.all([playExhibition(exhibition, system.engineUrl, signal), interrupted]);
    return EXIT_CODES.pass;
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
