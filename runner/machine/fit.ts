import { StartError } from '../../contract/errors.ts';
import { formatBytes, formatCount } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import type { TargetedScenario } from '../targets/target.ts';
import { sourcePorts } from './machine.ts';
import { forecastMemory } from './memory-forecast.ts';
import { audienceOf, gatewaysFor, snapshotConnections, viewersPerProcess, workersFor } from './sizing.ts';
import { destinationsOf, sourceAddressesFor } from './source-addresses.ts';

export interface Need {
  readonly what: string;
  readonly needed: string;
  readonly available: string;
  /** What to change, if the need is not met. */
  readonly remedy: string | undefined;
}

/** The ports that are left to the run's other connections and to the user's programs, where all share one range. */
const OTHER_PORTS = 1000;

/** The part of a run that falls to one agent. */
export interface AgentShare {
  readonly workers: number;
  readonly sourcePorts: number;
}

/** What a scenario needs of this machine, or of an agent's, beside what the machine has. */
export function needsOf(
  targeted: TargetedScenario,
  machine: Result['machine'],
  agent?: AgentShare,
  ports: number = agent?.sourcePorts ?? sourcePorts(),
): Need[] {
  const { scenario, kind } = targeted;
  const outline = kind.outline(scenario);
  const audience = audienceOf(scenario);
  const workers = workersFor(targeted, machine);
  const gateways = gatewaysFor(targeted, machine);
  const room = viewersPerProcess(targeted, machine);
  const launch = agent === undefined ? outline.launch : undefined;
  const workersHere = agent?.workers ?? workers;
  const viewersHere = (audience * workersHere) / workers;
  const need = (what: string, needed: number, available: number, remedy: string, format = formatCount): Need => ({
    what,
    needed: format(Math.ceil(needed)),
    available: format(available),
    remedy: needed > available ? remedy : undefined,
  });
  const moreFiles = (key: string): string =>
    `set ${key} to ${Math.ceil(audience / room)} or more, or raise the open-file limit (ulimit -n)`;
  const sources = sourceAddressesFor(targeted, gateways, machine.platform, '').length;
  const share = { workers: workersHere, share: workersHere / workers, gateways, isAgent: agent !== undefined };
  const fewerSockets = 'take {{topic}} out of its url and headers, or use fewer topics';
  return [
    need('Sockets for each worker', audience / workers, room, moreFiles('generator.workers')),
    ...(launch ? [need('Sockets for each gateway', audience / gateways, room, moreFiles(launch.gatewaysKey))] : []),
    ...(outline.publisherConnectsByTopic && agent === undefined
      ? [need('Sockets for the publisher', scenario.topics.count, room, fewerSockets)]
      : []),
    // Linux uses a port again for each destination. macOS gives a port to one socket, wherever that connects to.
    machine.platform === 'darwin'
      ? need(
          `Source ports ${sources > 0 ? 'for each source address' : 'in all'}`,
          viewersHere / (sources || 1) +
            workersHere * snapshotConnections(outline.snapshots?.connections, machine) +
            OTHER_PORTS,
          ports,
          'list more generator.sourceAddresses, or widen the local port range (sudo sysctl -w net.inet.ip.portrange.first=16384)',
        )
      : need(
          `Source ports for each ${sources > 0 ? 'source address' : 'address of the target'}`,
          viewersHere / (sources || destinationsOf(outline, gateways)),
          ports,
          `list more generator.sourceAddresses, ${launch ? 'use more gateways' : "list more ports in the target's URLs"}, or widen the local port range`,
        ),
    need(
      'Memory',
      forecastMemory(scenario, outline, share),
      machine.memoryBytes,
      'use fewer viewers or events, more agents, or a machine with more memory',
      formatBytes,
    ),
  ];
}

/** An indented line for each need that is not met. */
export function shortfallsOf(needs: readonly Need[]): string[] {
  return needs
    .filter(({ remedy }) => remedy)
    .map((need) => `  ${need.what}: it needs ${need.needed} and can have ${need.available}; ${need.remedy}.`);
}

/** Why the scenario cannot run here, if it cannot. */
export function misfitOf(needs: readonly Need[], where = 'this machine'): string | undefined {
  const lines = shortfallsOf(needs);
  return lines.length > 0 ? [`This scenario does not fit ${where}.`, ...lines].join('\n') : undefined;
}

export function refuseMisfit(needs: readonly Need[], where?: string): void {
  const misfit = misfitOf(needs, where);
  if (misfit !== undefined) throw new StartError(misfit);
}
