#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { EXIT_CODES, StartError, UsageError } from '../contract/errors.ts';
import { VERSION } from './package-root.ts';

/** Exit code 1 means that the target missed a budget, so nothing else may end with it. */
function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_CODES.usage;
  const isExpected = error instanceof UsageError || error instanceof StartError;
  console.error(isExpected ? error.message : error);
  return error instanceof UsageError ? EXIT_CODES.usage : EXIT_CODES.crash;
}

process.on('uncaughtException', (error) => process.exit(exitCodeFor(error)));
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

function scenarioCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('<name|file>', 'a shipped scenario, or a YAML, JSON or TypeScript file')
    .option('--viewers <N>', 'scale all groups to this total')
    .option('--duration <D>', 'scale when things start and how long ramps take')
    .option('--seed <N>', 'use another seed')
    .option('--set <path=value>', 'change one value of the scenario; may be repeated', repeatable);
}

scenarioCommand('run', 'run a scenario and give a verdict')
  .option('--out <DIR>', 'where the result goes; a new folder in grandstand-results/ by default')
  .option('--flaw <NAME>', 'switch on a known wrong design in the bundled system')
  .action(action(async () => (await import('./commands/run.ts')).run));

program
  .command('list')
  .description('list the shipped scenarios and flaws')
  .action(action(async () => (await import('./commands/list.ts')).list));

scenarioCommand('check', "validate a scenario, and test this machine's limits against it").action(
  action(async () => (await import('./commands/check.ts')).check),
);

await program.parseAsync().catch((error: unknown) => {
  exitCode = exitCodeFor(error);
});
// A scenario's own code may have left timers or sockets open, so the process is ended once its output has gone.
process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
