import { once } from 'node:events';
import { join } from 'node:path';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
import { count, perSecond, wholeNumber } from '../../contract/quantity-schemas.ts';
import { withDisposers } from '../../runner/disposers.ts';
import { announce, type MetricsSource } from '../../runner/metrics/discovery.ts';
import { reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { newRunId } from '../../runner/run-scenario.ts';
import { launchStack, type Stack } from '../../stack/processes/launcher.ts';
import { standingScenario, type WorkloadFlags, workloadOf } from '../../stack/processes/standing-scenario.ts';
import type { Exhibit, ExhibitOptions } from '../../stack/scoreboard/exhibit.ts';
import { matchExhibit } from '../../stack/scoreboard/match-exhibit.ts';
import { servedExhibit } from '../../stack/scoreboard/served-exhibit.ts';
import { GATEWAY_PATHS } from '../../stack-api/wire.ts';
import { isServed } from '../../stack-api/workload.ts';
import { portNumber, readFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';

export interface StackFlags extends WorkloadFlags {
  readonly port?: string;
  readonly gateways?: string;
  readonly rate?: string;
  readonly match?: string;
  readonly flaw?: string;
  readonly out?: string;
}

const MAX_GATEWAYS = 256;
const gatewayCount = count.refine((gateways) => gateways <= MAX_GATEWAYS, `the limit is ${MAX_GATEWAYS}`);

function sourcesOf({ gatewayUrls, inside }: Stack): MetricsSource[] {
  return [
    ...gatewayUrls.map((url, index) => ({ name: `gateway-${index + 1}`, url })),
    ...Object.entries(inside?.urls ?? {}).map(([name, url]) => ({ name, url })),
  ];
}

function componentLines(system: Stack, enginePath: string): string[] {
  const sources = sourcesOf(system);
  function urlsOf({ name, kind }: Stack['components'][number]): string[] {
    const url = sources.find((source) => source.name === name)?.url;
    if (url === undefined) return [];
    const metrics = url + GATEWAY_PATHS.metrics;
    if (kind !== 'gateway') return kind === 'engine' ? [url + enginePath, metrics] : [metrics];
    return [url.replace(/^http/, 'ws') + GATEWAY_PATHS.stream, url + GATEWAY_PATHS.snapshot, metrics];
  }
  return system.components.map((each) => [each.name.padEnd(10), `pid ${each.pid()}`, ...urlsOf(each)].join('  '));
}

async function exhibitOf(flags: StackFlags): Promise<Exhibit> {
  const { rate = '1/s' } = flags;
  const options: ExhibitOptions = {
    port: readFlag('--port', flags.port ?? '0', portNumber),
    perSecond: /^0(\/s)?$/.test(rate) ? 0 : readFlag('--rate', rate, perSecond),
  };
  const workload = await workloadOf(flags);
  if (!isServed(workload))
    return matchExhibit(options, { seed: readFlag('--seed', flags.seed ?? '1', wholeNumber), file: flags.match });
  if (flags.match !== undefined) throw new UsageError(`--match: the ${flags.workload} workload plays no match.`);
  return servedExhibit(options, workload, await standingScenario(workload, flags));
}

/** Keeps the bundled system up until it is interrupted, which is its normal end. */
export async function stack(flags: StackFlags): Promise<number> {
  const gateways = readFlag('--gateways', flags.gateways ?? '2', gatewayCount);
  const exhibit = await exhibitOf(flags);
  return withDisposers(async (defer) => {
    defer(exhibit.close);
    const openOutDir = await reserveOutDir({ chosen: flags.out }, defer);
    const outDir = await openOutDir('stack');
    const logDir = join(outDir, 'logs');
    const signal = interruptSignal();
    const interrupted = once(signal, 'abort');
    const supervisor = new Supervisor();
    defer(() => supervisor.close());
    const system = await launchStack({
      ...exhibit.launch,
      supervisor,
      gateways,
      flaw: flags.flaw,
      logDir,
      onReport: () => undefined,
      onCrash: (component, detail) => console.error(`${component} is down, and stays down: it ${detail}`),
    });
    defer(system.close);
    const discovery = await announce(sourcesOf(system), newRunId(), outDir);
    defer(discovery.withdraw);
    const facts = [...(await exhibit.open(system)), ['Discovery', discovery.file], ['Logs', logDir]];
    console.log(
      [
        ...componentLines(system, exhibit.enginePath),
        '',
        ...facts.map(([label = '', text]) => label.padEnd(12) + text),
        '',
        'Ready. Ctrl-C stops it.',
      ].join('\n'),
    );
    await Promise.all([exhibit.play(system, signal), interrupted]);
    return EXIT_CODES.pass;
  });
}
