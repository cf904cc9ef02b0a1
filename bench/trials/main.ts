// Whole runs against the benchmark's server. Each trial prints its figures, and exits with 1 if it misses its goal.

import { resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../../contract/errors.ts';
import { versionFrom } from '../cost/clients/programs.ts';
import { crowd } from './crowd.ts';
import { cycles } from './cycles.ts';
import { fastFeed } from './fast-feed.ts';
import { httpRate } from './http-rate.ts';
import { proxy } from './proxy.ts';
import { stoppedWorkers } from './stopped-workers.ts';
import type { TrialFlags } from './whole-run.ts';

const TRIALS = {
  crowd,
  'stopped-workers': stoppedWorkers,
  cycles,
  'http-rate': httpRate,
  'fast-feed': fastFeed,
  proxy,
};

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It is not a count.');
  return Number(text);
}

await new Command('trials')
  .addArgument(new Argument('<trial>').choices(Object.keys(TRIALS)))
  .option(
    '--client-node <path>',
    'the Node to run Grandstand on; the server stays on this one',
    (path) => resolve(path),
    process.execPath,
  )
  .option('--plain', 'no TLS in crowd, stopped-workers and cycles; the others never use it')
  .option('--viewers <count>', 'the size of the crowd', positive)
  .option('--rate <count>', 'joins a second, or events a second in fast-feed', positive)
  .option('--seconds <count>', 'how long http-rate and fast-feed measure', positive)
  .option('--cycles <count>', 'how many connections cycles makes', positive)
  .action(async (name: keyof typeof TRIALS, flags: TrialFlags, command: Command) => {
    try {
      console.log(`${name}, on Node ${versionFrom(flags.clientNode, '--version')}`);
      const isMet = await TRIALS[name](flags);
      console.log(isMet ? 'The goal is met.' : 'The goal is missed.');
      process.exitCode = isMet ? 0 : 1;
    } catch (error) {
      command.error(messageOf(error), { exitCode: 2 });
    }
  })
  .parseAsync();
