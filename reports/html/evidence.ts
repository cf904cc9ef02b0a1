/** The sections that hold a server's own words, and the run topic by topic. */

import { formatCount } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { causeLists } from '../causes.ts';
import type { Content } from '../markup.ts';
import { topicTable } from '../topics.ts';
import { facts, section, table } from './blocks.ts';

const MOST_TOPICS = 20;

export function causeSection(result: Result): Content {
  const cards = causeLists(result).map(({ title, causes }) =>
    facts(
      title,
      causes.map(([cause, count]) => [cause, formatCount(count)]),
    ),
  );
  const intro =
    "Each count is of one cause, with a sample of the server's own words where it gave any. A message is passed over if it is not an event, as a greeting or a heartbeat is not, and its sample stands for all that differ only in numbers.";
  return cards.length > 0 && section('Causes and samples', intro, cards);
}

export function topicSection(result: Result): Content {
  const topics = topicTable(result, MOST_TOPICS);
  return topics !== undefined && section('Topics', topics.intro, table(topics.header, topics.rows));
}
