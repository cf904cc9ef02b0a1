#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { EXIT_CODES, SaveError, StartError, UsageError } from '../contract/errors.ts';
import { PROTOCOL_FILES } from '../loadgen/protocols/table.ts';
import { VERSION } from '../runner/package-root.ts';
import { undoEveryFault } from '../runner/processes/fault-executor.ts';
import { blankCredentials } from '../runner/secrets/credentials.ts';
import { guardOutput } from '../runner/secrets/process-output.ts';

const secrets = guardOutput('redact');
// A flag's URL, such as that of --nats, may have a login in it.
for (const word of process.argv.filter((one) => one.includes('://')))
  for (const credential of blankCredentials(word).credentials) secrets.addCredential(credential);

/** Exit code 1 means that the target missed a budget, so nothing else may end with it. */
function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_CODES.usage;
  const isExpected = error instanceof UsageError || error instanceof StartError || error instanceof SaveError;
  console.error(isExpected ? error.message : error);
  return error instanceof UsageError ? EXIT_CODES.usage : EXIT_CODES.crash;
}

process.on('uncaughtException', (error) => {
  const code = exitCodeFor(error);
  void undoEveryFault().then(() => process.exit(code));
});
// A closed pipe or terminal must not cost the run its result.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

let exitCode: number = EXIT_CODES.crash;

/** A command's code is loaded only when it is the one to run. */
function action<Args extends unknown[]>(
  load: () => Promise<(...args: Args) => Promise<number>>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    exitCode = await (await load())(...args);
  };
}

const program = new Command('grandstand')
  .description('Load testing and chaos for fan-out systems.')
  .version(VERSION)
  .exitOverride();

const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const SET_WORKLOAD_HELP = "change the topics or one of the workload's own keys; may be repeated";

function scenarioCommand(name: string, description: string, argument = '<name|file>'): Command {
  return program
    .command(name)
    .description(description)
    .argument(argument, 'a shipped scenario, or a YAML, JSON or TypeScript file')
    .option('--viewers <N>', 'scale all groups to this total, and request load with them')
    .option('--duration <D>', 'scale when things start and how long ramps take')
    .option('--seed <N>', 'use another seed')
    .option('--set <path=value>', 'change one value of the scenario; may be repeated', repeatable);
}

const ALLOW_INSECURE_NATS = [
  '--allow-insecure-nats',
  'on a trusted network, use a remote NATS server without a login or TLS',
] as const;

scenarioCommand('run', 'run a scenario and give a verdict')
  .option('--out <DIR>', 'where the result goes; a new folder in grandstand-results/ by default')
  .option('--fit', "use fewer viewers if this machine's ports, files or memory are too few")
  .option('--flaw <NAME>', 'switch on a known wrong design in the bundled system')
  .option('--shrink', 'after a failure with faults, find the smallest scenario that fails the same way')
  .option('--shrink-tries <N>', 'the most runs that this may take; 20 by default')
  .option('--metrics-port <P>', "serve the run's figures to Prometheus at /metrics")
  .option('--metrics-host <HOST>', 'the address to serve them on; loopback by default')
  .option('--pushgateway <URL>', "push the run's figures to this Prometheus Pushgateway")
  .option('--profile <TOOL>', 'profile one process with clinic: doctor, flame or heap')
  .option('--profile-component <NAME>', 'which process: gateway, engine or worker')
  .option('--agents <N>', 'put the viewers on this many agents')
  .option('--nats <URL>', 'the NATS server that the agents wait on')
  .option('--agents-wait <D>', 'how long to wait for them; 60s by default')
  .option(...ALLOW_INSECURE_NATS)
  .action(action(async () => (await import('./commands/run.ts')).run));

program
  .command('list')
  .description('list the shipped scenarios and flaws')
  .action(action(async () => (await import('./commands/list.ts')).list));

scenarioCommand('check', "validate a scenario, and test this machine's limits against it").action(
  action(async () => (await import('./commands/check.ts')).check),
);

program
  .command('init')
  .description('write a starter scenario for your own server')
  .argument('[file]', 'grandstand.yaml by default')
  .option(
    '--protocol <NAME>',
    new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(Object.keys(PROTOCOL_FILES)),
  )
  .option('--url <URL>', "your server's URL")
  .action(action(async () => (await import('./commands/init.ts')).init));

scenarioCommand('probe', 'connect one viewer, and show each message and how it was read')
  .option('--messages <N>', 'stop after this many events')
  .option('--timeout <D>', 'the longest wait for each of the subscription, the snapshot and the events')
  .action(action(async () => (await import('./commands/probe.ts')).probe));

program
  .command('stack')
  .description('keep the bundled system up, for k6, autocannon or a browser')
  .option('--workload <NAME>', 'which system; match by default')
  .option('--port <P>', "the scoreboard page's port, or for another workload its API's")
  .option('--gateways <N>', 'how many gateways to start')
  .option('--rate <R>', "how fast to play the match or make the workload's requests, such as 2/s; 0 for no traffic")
  .option('--seed <N>', 'the seed of the system and its traffic')
  .option('--set <path=value>', SET_WORKLOAD_HELP, repeatable)
  .option('--match <FILE>', 'play a Cricsheet file')
  .option('--flaw <NAME>', 'switch on a known wrong design')
  .option('--out <DIR>', 'where the logs go')
  .action(action(async () => (await import('./commands/stack.ts')).stack));

program
  .command('agent')
  .description("lend this machine to other machines' runs")
  .requiredOption('--nats <URL>', 'the NATS server to wait on')
  .option('--name <NAME>', 'what results call it; the host name and process id by default')
  .option('--once', 'exit after one run')
  .option('--wait <D>', 'exit with 4 if no run comes for this long; no limit by default')
  .option(...ALLOW_INSECURE_NATS)
  .option('--allow-code', "run the functions of a controller's TypeScript scenario")
  .action(action(async () => (await import('./commands/agent.ts')).agent));

program
  .command('serve')
  .description('run one component of the bundled system in the foreground')
  .argument('<component>', "gateway, engine, or another of the workload's services")
  .requiredOption('--nats <URL>', 'its NATS server, with JetStream; several are joined by commas')
  .option('--host <HOST>', 'the address to listen on; loopback by default')
  .option('--port <P>', '8080 for the engine, 8081 for a gateway and any free one for another service by default')
  .option('--workload <NAME>', 'which system it is a part of; match by default')
  .option('--redis <URL>', "the services' Redis server, if the workload has one")
  .option('--seed <N>', "the seed of the workload's services")
  .option('--set <path=value>', SET_WORKLOAD_HELP, repeatable)
  .option('--replicas <N>', "how many NATS servers hold the engine's log; 1 by default")
  .option('--max-unread-bytes <SIZE>', 'a gateway evicts a viewer that leaves more unread; 512KB by default')
  .option('--max-unread-time <D>', 'or that leaves data unread for longer; 5s by default')
  .action(action(async () => (await import('./commands/serve.ts')).serve));

program
  .command('report')
  .description('make the reports again from a result, or judge it against other budgets')
  .argument('<result.json>')
  .option('--out <DIR>', 'where the reports go; beside the result by default')
  .option('--budget <RULE>', "judge by this in place of the scenario's budgets; may be repeated", repeatable)
  .action(action(async () => (await import('./commands/report.ts')).report));

program
  .command('compare')
  .description('compare candidate runs with baseline runs, and fail on a real regression')
  .requiredOption('--baseline <result.json...>', 'runs from before the change')
  .requiredOption('--candidate <result.json...>', 'runs from after it')
  .option('--tolerance <SHARE>', 'how much worse a figure may be; 10% by default')
  .option('--figure <PATH>', 'compare this figure in place of the usual ones; may be repeated', repeatable)
  .option('--out <DIR>', 'also write the comparison there, as HTML, Markdown and JUnit')
  .action(action(async () => (await import('./commands/compare.ts')).compare));

scenarioCommand(
  'capacity',
  'find the largest audience that holds the budgets, and plan for a larger one',
  '[name|file]',
)
  .option('--out <DIR>', 'where capacity.json and capacity.html go; a new folder in grandstand-results/ by default')
  .option('--max-viewers <N>', 'try no more viewers than this; as many as fit this machine by default')
  .option(
    '--join-rate <R>',
    "the fastest joins while the audience grows; the scenario's own, or 1000/s if that is more",
  )
  .option('--cool-down <D>', 'the rest between trials; 5s by default')
  .option('--component <NAME>', "count only this one of the scenario's components; may be repeated", repeatable)
  .option('--pid <PID>', "read your server's CPU and memory from this process; may be repeated", repeatable)
  .option('--prometheus <URL>', "read them from your server's /metrics; may be repeated", repeatable)
  .option('--calibration <capacity.json>', 'plan again from an earlier search, with no scenario and no trial')
  .option('--audience <N>', 'the audience to plan for; 4M by default')
  .option('--headroom <SHARE>', "how much of a gateway's limit to leave unused; 30% by default")
  .option('--zones <N>', 'how many zones the gateways are spread over; 3 by default')
  .option('--gateway-memory <SIZE>', 'the memory that a gateway may use; 2GB by default')
  .option('--gateway-bandwidth <RATE>', "a gateway's link; 1Gbit/s by default")
  .option('--price-core <PRICE>', 'what you pay for a core for an hour')
  .option('--price-memory <PRICE>', 'what you pay for a GB of memory for an hour')
  .option('--price-traffic <PRICE>', 'what you pay for a GB sent to viewers')
  .option('--currency <CODE>', 'the currency of those prices, such as USD')
  .option('--hours <N>', 'the hours in a month that the audience is there; 730 by default')
  .action(action(async () => (await import('./commands/capacity.ts')).capacity));

scenarioCommand('simulate', 'play a scenario in virtual time, against gateways that capacity calibrated')
  .requiredOption('--calibration <capacity.json>', 'what "grandstand capacity" wrote')
  .option('--out <DIR>', 'where the result goes; a new folder in grandstand-results/ by default')
  .option(
    '--layout <NAME>',
    'dedicated, with a core for each gateway (the default), or shared, as a run on one machine',
  )
  .option('--gateways <N>', "how many; the scenario's number by default, or else as many as the capacity plan needs")
  .option('--gateway-bandwidth <RATE>', "a dedicated gateway's link; as in the capacity plan by default")
  .action(action(async () => (await import('./commands/simulate.ts')).simulate));

let chosen: Command | undefined;
program.hook('preSubcommand', (_program, command) => {
  chosen = command;
});

await program.parseAsync().catch(async (error: unknown) => {
  exitCode = exitCodeFor(error);
  if (error instanceof CommanderError && exitCode !== 0 && chosen !== undefined)
    await (await import('./commands/out-dirs.ts')).clearAfterRefusal(chosen.name(), chosen.opts(), chosen.args);
});
// A scenario's own code may have left timers or sockets open, so the process is ended once its output has gone.
process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
