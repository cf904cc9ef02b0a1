import { formatCount } from '../../contract/format.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { placeholdersIn } from '../../loadgen/template.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { ownTraffic } from '../targets/own-traffic.ts';
import { type Problem, problemAt } from './problem.ts';

/** Why no event on the user's own system will have this tag, if none will. */
export function whyNeverTagged(tag: string, { publish }: OwnScenario): string | undefined {
  const tags = [...new Set(publish?.cues?.map(({ event }) => event))];
  // Empty text stands in for a value that could not be read.
  if (tags.includes(tag) || [tag, ...tags].includes('')) return undefined;
  const advice =
    tags.length > 0 ? suggestName(tag, tags) : `add one to publish.cues, such as { at: 10s, event: ${tag} }`;
  return `no event is tagged "${tag}": ${advice}`;
}

/** Whatever depends on a tagged event that the publisher would never send. */
export function* tagProblems(scenario: OwnScenario): Generator<Problem> {
  for (const [index, { after }] of scenario.viewers.entries()) {
    const why = after === undefined ? undefined : whyNeverTagged(after, scenario);
    if (why !== undefined) yield problemAt(['viewers', index, 'after'], why);
  }
  const { publish } = scenario;
  if (publish === undefined) return;
  const { schedule, tags } = ownTraffic(scenario, publish);
  if (tags.size === 0 && placeholdersIn(publish.body).includes('tag'))
    yield problemAt('publish.body', '{{tag}} would always be empty, as there are no publish.cues');
  const count = schedule.itemsOf(0);
  if (count > 0 && [...tags.keys()].some((item) => item >= count))
    yield problemAt(
      'publish.cues',
      `each cue takes an event of its own, and the last would come after the ${formatCount(count)} that are published: raise publish.rate, or move the cues apart`,
    );
}
