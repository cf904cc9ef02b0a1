import { EXIT_CODES } from '../../contract/errors.ts';
import { eventBodyOf, eventWritesOf } from '../../contract/loads.ts';
import { count, positiveTimeMs } from '../../contract/quantity-schemas.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { topicNames } from '../../loadgen/plan/plan.ts';
import { lowerFirst } from '../../reports/figures.ts';
import type { LiveRun } from '../../runner/live-run.ts';
import { type Conclusion, counted } from '../../runner/probe/conclusion.ts';
import { forOneViewer, type ProbeLimits } from '../../runner/probe/one-viewer.ts';
import { runProbe } from '../../runner/probe/probe.ts';
import { printable } from '../../runner/probe/transcript.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import type { Overrides } from '../../runner/scenario-file/load.ts';
import type { OwnScenario } from '../../runner/targets/own-scenario.ts';
import { usesStack } from '../../stack/scenario/stack-scenario.ts';
import { loadScenario } from '../scenarios.ts';
import { readFlag } from './flags.ts';

export interface ProbeFlags extends Overrides {
  readonly messages?: string;
  readonly timeout?: string;
}

const eventCount = count.refine((events) => events <= 1000, 'must be at most 1,000');
const waitMs = positiveTimeMs.refine((ms) => ms <= 3_600_000, 'must be at most 1h');

const EXIT_CODE_OF: Record<Conclusion['outcome'], number> = {
  read: EXIT_CODES.pass,
  misread: EXIT_CODES.fail,
  unreachable: EXIT_CODES.crash,
};

/** The user's own system gets only events. The bundled one also gets the requests that its workloads publish for. */
function probeScenario(scenario: Scenario, limits: ProbeLimits): Scenario {
  if (usesStack(scenario)) {
    const small = { ...scenario, chaos: undefined, target: { ...scenario.target, gateways: 1, natsServers: 1 } };
    return forOneViewer(small, { requests: scenario.requests, makes: () => true, isWatched: false }, limits);
  }
  const own = scenario as OwnScenario;
  // `state.expected` and an audit speak of the whole run, and a probe makes only a few of its events.
  const target = { ...own.target, state: own.target.state?.expected ? undefined : own.target.state };
  const isWatched = own.publish === undefined && eventWritesOf(own.viewers).length === 0;
  // Where the run makes the events, the time before and after its few is no silence of the target's.
  if (!isWatched) target.maxSilence = undefined;
  const quiet = { ...own, target, chaos: undefined, audit: undefined, amplification: undefined };
  return forOneViewer(quiet, { requests: [], makes: (write) => eventBodyOf(write) !== undefined, isWatched }, limits);
}

/** Says what the probe is about to do. */
function introduction({ loaded, plan, target }: LiveRun, events: number, obstacle: string | undefined): string[] {
  const { count, topics: held = 1, writes = [] } = plan.groups[0] ?? {};
  const topics = topicNames(plan);
  const where = usesStack(loaded.scenario)
    ? 'the bundled system'
    : (target.endpoints?.[0]?.name ?? target.gatewayNames[0]);
  const lines = [`${count === 1 ? 'One viewer' : 'Two viewers'} of ${topics.slice(0, held).join(', ')} on ${where}.`];
  if (obstacle !== undefined) return [...lines, `Nothing can be published. ${obstacle}`];
  const real = counted(events, 'real event');
  const each =
    topics.length > 1
      ? ` on each of ${topics.join(', ')}, which all who watch them get`
      : `, which all who watch ${topics[0]} get`;
  if (target.feed) lines.push(`It will publish ${real}${each}.`);
  if (plan.origin === 'log')
    lines.push(`It will make the scenario's requests until it has ${counted(events, 'event')}.`);
  else
    for (const { name } of writes)
      lines.push(`Each viewer will write ${real} as "${name}", which its whole topic gets.`);
  return lines;
}

/** Runs the scenario with one viewer, and shows each message and how it was read. */
export async function probe(nameOrFile: string, flags: ProbeFlags): Promise<number> {
  const limits = {
    events: readFlag('--messages', flags.messages ?? '3', eventCount),
    timeoutMs: readFlag('--timeout', flags.timeout ?? '5s', waitMs),
  };
  const loaded = await loadScenario(nameOrFile, flags);
  const say = (text: string): void => console.log(printable(text, loaded.redact, Infinity));
  const supervisor = new Supervisor();
  try {
    const { outcome, text } = await runProbe(
      { ...loaded, scenario: probeScenario(loaded.scenario, limits) },
      {
        ...limits,
        outDir: supervisor.scratchDir(),
        publish: usesStack(loaded.scenario) ? undefined : (loaded.scenario as OwnScenario).publish,
        print: console.log,
        introduce(live, obstacle, tried) {
          const addresses = [
            ...tried.map(({ name, failure }) => `${name}: ${failure ?? 'takes connections'}.`),
            ...(live.target.addressesLeftOut ?? []).map((note) => `Not checked: ${lowerFirst(note)}.`),
          ];
          for (const line of [...addresses, ...introduction(live, limits.events, obstacle), '']) say(line);
        },
      },
    );
    console.log();
    say(`${outcome === 'read' ? 'OK' : 'NOT READY'}: ${text}`);
    return EXIT_CODE_OF[outcome];
  } finally {
    await supervisor.close();
  }
}
