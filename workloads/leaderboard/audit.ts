import { isDeepStrictEqual } from 'node:util';
import type { SystemAudit } from '../../stack-api/workload.ts';
import { Boards } from './boards.ts';
import { design, type LeaderboardOptions } from './design.ts';
import { firstDifference } from './difference.ts';
import { factKeyOf, type Sent } from './driver.ts';
import { FACTS_LOG, type Fact } from './facts.ts';
import { boardsOf } from './model.ts';
import { type Standing, TOP } from './standing.ts';
import { boardOf, type Shown, viewOf } from './top.ts';

/** Compares the log with what was answered, and Redis and the spectators' tops with the model of the log. */
export async function audit(system: SystemAudit<Shown, LeaderboardOptions, Sent>): Promise<void> {
  const { record, topics, notes } = system;
  const facts: Fact[] = [];
  const log = await system.log<Fact[]>(FACTS_LOG);
  const end = await log.replay(0, (entries) => {
    for (const { value } of entries) facts.push(...value);
  });
  const boards = new Boards(await system.redis(), system.options, design.placeLua);
  const read = async (board: string, count: number): Promise<readonly Standing[]> =>
    (await boards.read({ board, from: 1, count }, 0)).standings;

  /** For each topic, whether it shows the top of its board. */
  async function compareTopics(topOf: (board: string) => unknown): Promise<boolean[]> {
    const states = await system.topicStates();
    return Promise.all(
      topics.map(async (topic, index) =>
        isDeepStrictEqual(states.get(topic)?.top, await topOf(boardOf(viewOf(index), Date.now()))),
      ),
    );
  }

  await system.until(
    async () => (await boards.through()) >= end && (await compareTopics((board) => read(board, TOP))).every(Boolean),
  );

  const model = boardsOf(facts);
  // One more than the model has, so that an extra player at the bottom shows.
  for (const [board, standings] of model) {
    const found = await read(board, standings.length + 1);
    system.rule('boardEqualsModel', isDeepStrictEqual(found, standings), () =>
      firstDifference({ board, found, right: standings }, facts, system.runTimeOf),
    );
  }
  for (const isEqual of await compareTopics((board) => model.get(board)?.slice(0, TOP) ?? []))
    record('topEqualsModel', isEqual);

  const factKeys = new Set(facts.map((fact) => factKeyOf(fact.kind, fact)));
  const runIds = new Set(facts.flatMap((fact) => (fact.kind === 'run' ? fact.runId : [])));
  for (const { accepted, refused } of notes) {
    for (const factKey of accepted) record('acceptedLogged', factKeys.has(factKey));
    for (const runId of refused) record('impossibleNotLogged', !runIds.has(runId));
  }
}
