import { join } from 'node:path';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';
import type { WireEvent } from '../../stack-api/wire.ts';
import type { MatchEvent } from '../../workloads/match/events.ts';

/** Starts `grandstand stack`, and reads what it prints. */
export async function startStack(args: string[]) {
  const stateDir = scratchDir();
  const outDir = join(scratchDir(), 'out');
  const cli = startCli(['stack', '--out', outDir, ...args], { env: { XDG_STATE_HOME: stateDir } });
  await cli.waitFor(/Ready\./);
  const printed = (pattern: string) => new RegExp(pattern, 'm').exec(cli.output())![1]!;
  const eventsUrl = printed(String.raw`(http:\S+/events)`);
  return {
    ...cli,
    outDir,
    targetsDir: join(stateDir, 'grandstand', 'targets'),
    pageUrl: printed(String.raw`^Scoreboard +(\S+)`),
    pidOf: (name: string) => Number(printed(String.raw`^${name} +pid (\d+)`)),
    eventsUrl,
    log: async () => ((await (await fetch(eventsUrl)).json()) as WireEvent<MatchEvent>[]).map(({ data }) => data),
  };
}
