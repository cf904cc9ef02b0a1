import { EXIT_CODES, StartError } from '../../contract/errors.ts';
import { count, positiveTimeMs } from '../../contract/quantity-schemas.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { topicName } from '../../loadgen/plan/plan.ts';
import { describeMachine } from '../../runner/machine/machine.ts';
import { planOf } from '../../runner/plan-of.ts';
import { type Conclusion, counted } from '../../runner/probe/findings.ts';
import { runProbe } from '../../runner/probe/probe.ts';
import { printable } from '../../runner/probe/transcript.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { newRunId } from '../../runner/run-scenario.ts';
import type { Overrides } from '../../runner/scenario-file/load.ts';
import type { OwnScenario } from '../../runner/targets/own-scenario.ts';
import type { Target, TargetContext } from '../../runner/targets/target.ts';
import { loadViewerCode } from '../../runner/workers/viewer-code.ts';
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

/** The first topic alone, with nothing that would break or load the target. */
function forOneViewer(scenario: Scenario): Scenario {
  const quiet = { topics: { ...scenario.topics, count: 1 }, faults: [] };
  if (!usesStack(scenario)) return { ...scenario, ...quiet };
  return { ...scenario, ...quiet, chaos: undefined, target: { ...scenario.target, gateways: 1, natsServers: 1 } };
}

/** If publishing cannot start, what the viewer sees is still worth showing, and may say why. */
async function openEvenIfMute(context: TargetContext): Promise<{ target: Target; obstacle?: string }> {
  try {
    return { target: await context.kind.open(context.scenario, context) };
  } catch (error) {
    const { scenario } = context;
    if (!(error instanceof StartError) || usesStack(scenario)) throw error;
    const target = await context.kind.open({ ...scenario, publish: undefined }, context);
    return { target, obstacle: error.message };
  }
}

/** Connects one viewer, and shows each message and how it was read. */
export async function probe(nameOrFile: string, flags: ProbeFlags): Promise<number> {
  const events = readFlag('--messages', flags.messages ?? '3', eventCount);
  const timeoutMs = readFlag('--timeout', flags.timeout ?? '5s', waitMs);
  const loaded = await loadScenario(nameOrFile, flags);
  const { redact } = loaded;
  const scenario = forOneViewer(loaded.scenario);
  const supervisor = new Supervisor();
  const context: TargetContext = {
    ...loaded,
    scenario,
    runId: newRunId(),
    machine: describeMachine(),
    supervisor,
    logDir: supervisor.scratchDir(),
    flaw: undefined,
    onSlowDrop: () => undefined,
  };
  const say = (text: string): void => console.log(printable(text, redact, Infinity));
  let target: Target | undefined;
  try {
    const opened = await openEvenIfMute(context);
    const { obstacle } = opened;
    target = opened.target;
    const plan = planOf(context, target);
    const topic = topicName(plan, 0);
    say(`One viewer of ${topic} on ${usesStack(scenario) ? 'the bundled system' : target.gatewayNames[0]}.`);
    if (obstacle !== undefined) say(`Nothing can be published. ${obstacle}`);
    else if (target.feed) say(`It will publish ${counted(events, 'real event')}, which all who watch ${topic} get.`);
    else if (target.prompter) say(`It will make the scenario's requests until it has ${counted(events, 'event')}.`);
    console.log();
    const { outcome, text } = await runProbe({
      plan,
      code: plan.code === undefined ? {} : await loadViewerCode(plan.code),
      feed: target.feed,
      prompt: await target.prompter?.(),
      ackPath: usesStack(scenario) ? undefined : (scenario as OwnScenario).publish?.ack?.sequence,
      obstacle,
      events,
      timeoutMs,
      terminal: { print: console.log, redact },
    });
    console.log();
    say(`${outcome === 'read' ? 'OK' : 'NOT READY'}: ${text}`);
    return EXIT_CODE_OF[outcome];
  } finally {
    await target?.close();
    await supervisor.close();
  }
}
