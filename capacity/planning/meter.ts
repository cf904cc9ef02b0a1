import { messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import type { WatchedProcess } from '../../runner/controller/part.ts';
import type { PartStarter } from '../../runner/live-run.ts';
import { readerOf } from '../../runner/resources/readers.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import type { Capacity } from '../capacity-schema.ts';
import { OWN_TARGET } from '../search/usage.ts';

export interface MeterSources {
  readonly pid?: readonly number[] | undefined;
  readonly prometheus?: readonly string[] | undefined;
  /** Which of the scenario's components are the gateways. */
  readonly component?: readonly string[] | undefined;
}

/** Where the target's CPU and memory come from. */
export interface Meter {
  readonly kind: Capacity['conditions']['meter'];
  /** How many gateways there are, or 0 if the scenario is to say. */
  readonly instances: number;
  /** The scenario's components whose use together is the target's. */
  readonly components?: string[];
  readonly watchers: readonly PartStarter[];
}

function prometheusSource(url: string): WatchedProcess {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed === undefined || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password)
    throw new UsageError('--prometheus: expected a URL with no password in it, such as http://127.0.0.1:9100/metrics');
  return { name: OWN_TARGET, pid: () => undefined, metricsUrl: url };
}

/** Any component may be the one whose work grows with the audience, so all count unless the user chooses. */
function componentsMeter(watched: readonly string[], chosen: readonly string[]): Meter {
  for (const name of chosen) {
    if (watched.includes(name)) continue;
    const advice = watched.length > 0 ? suggestName(name, watched) : 'the scenario declares none';
    throw new UsageError(`--component: no component with run, pid or metrics is named "${name}": ${advice}`);
  }
  const components = [...new Set(chosen.length > 0 ? chosen : watched)];
  return { kind: 'components', instances: chosen.length > 0 ? components.length : 0, components, watchers: [] };
}

/** Reads each source once, so that a wrong one is found before the search and not after it. */
export async function openMeter(
  { scenario, kind: targetKind }: TargetedScenario,
  { pid = [], prometheus = [], component = [] }: MeterSources,
): Promise<Meter> {
  const processes = [
    ...[...new Set(pid)].map((id): WatchedProcess => ({ name: OWN_TARGET, pid: () => id })),
    ...[...new Set(prometheus)].map(prometheusSource),
  ];
  const { launch, components = [] } = targetKind.outline(scenario);
  if (processes.length > 0 && (launch || components.length > 0)) {
    const why = launch ? 'starts its own' : 'has components, which are read in their place';
    throw new UsageError(`--pid and --prometheus are for a server that is already running. This scenario ${why}.`);
  }
  if (components.length + component.length > 0) return componentsMeter(components, component);
  if (processes.length === 0) return { kind: launch ? 'bundled' : null, instances: 0, watchers: [] };
  if (pid.length > 0 && prometheus.length > 0) throw new UsageError('Give --pid or --prometheus, and not both.');
  const kind = pid.length > 0 ? 'pid' : 'prometheus';
  for (const [index, watched] of processes.entries()) {
    await readerOf(watched)().catch((error: unknown) => {
      const which = processes.length > 1 ? ` number ${index + 1}` : '';
      throw new StartError(`--${kind}${which} cannot be read: ${messageOf(error)}`);
    });
  }
  return { kind, instances: processes.length, watchers: [() => ({ processes })] };
}
