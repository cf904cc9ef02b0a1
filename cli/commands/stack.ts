import { once } from 'node:events';
import { join } from 'node:path';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
import { count, perSecond, wholeNumber } from '../../contract/quantity-schemas.ts';
import { withDisposers } from '../../runner/disposers.ts';
import { announce } from '../../runner/metrics/discovery.ts';
import { reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { newRunId } from '../../runner/run-scenario.ts';
import type { Demo, DemoOptions } from '../../stack/demo/demo.ts';
import { matchDemo } from '../../stack/demo/match-demo.ts';
import { servedDemo } from '../../stack/demo/served-demo.ts';
import { launchStack, type Stack } from '../../stack/processes/launcher.ts';
import { standaloneScenario, type WorkloadFlags, workloadOf } from '../../stack/scenario/standalone-scenario.ts';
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

function componentLines({ components }: Stack, enginePath: string): string[] {
  function urlsOf({ kind, url }: Stack['components'][number]): string[] {
    if (url === undefined) return [];
    const metrics = url + GATEWAY_PATHS.metrics;
    if (kind !== 'gateway') return kind === 'engine' ? [url + enginePath, metrics] : [metrics];
    return [url.replace(/^http/, 'ws') + GATEWAY_PATHS.stream, url + GATEWAY_PATHS.snapshot, metrics];
  }
  return components.map((each) => [each.name.padEnd(10), `pid ${each.pid()}`, ...urlsOf(each)].join('  '));
}

async function demoOf(flags: StackFlags): Promise<Demo> {
  const { rate = '1/s' } = flags;
  const options: DemoOptions = {
    port: flags.port === undefined ? undefined : readFlag('--port', flags.port, portNumber),
    perSecond: /^0(\/s)?$/.test(rate) ? 0 : readFlag('--rate', rate, perSecond),
  };
  const workload = await workloadOf(flags);
  if (!isServed(workload))
    return matchDemo(options, { seed: readFlag('--seed', flags.seed ?? '1', wholeNumber), file: flags.match });
  if (flags.match !== undefined) throw new UsageError(`--match: the ${flags.workload} workload plays no match.`);
  return servedDemo(options, workload, await standaloneScenario(workload, flags));
}

/** Keeps the bundled system up until it is interrupted, which is its normal end. */
export async function stack(flags: StackFlags): Promise<number> {
  const gateways = readFlag('--gateways', flags.gateways ?? '2', gatewayCount);
  const demo = await demoOf(flags);
  return withDisposers(async (defer) => {
    defer(demo.close);
    const openOutDir = await reserveOutDir({ chosen: flags.out }, defer);
    const outDir = await openOutDir('stack');
    const logDir = join(outDir, 'logs');
    const signal = interruptSignal();
    const interrupted = once(signal, 'abort');
    const supervisor = new Supervisor();
    defer(() => supervisor.close());
    const system = await launchStack({
      ...demo.launch,
      supervisor,
      gateways,
      flaw: flags.flaw,
      logDir,
      onReport: () => undefined,
      onCrash: (component, how, logTail) => console.error(`${component} is down, and stays down: it ${how}.${logTail}`),
    });
    defer(system.close);
    const discovery = await announce(system.components, newRunId(), outDir);
    defer(discovery.withdraw);
    const facts = [...(await demo.open(system)), ['Discovery', discovery.file], ['Logs', logDir]];
    const factLines = facts.map(([label = '', text]) => label.padEnd(12) + text);
    console.log(
      [...componentLines(system, demo.enginePath), '', ...factLines, '', 'Ready. Ctrl-C stops it.'].join('\n'),
    );
    await Promise.all([demo.play(system, signal), interrupted]);
    return EXIT_CODES.pass;
  });
}
