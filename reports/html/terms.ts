/** Defines the words and figures that a page uses, so that its reader needs no manual. */

import { declarationsIn, FIGURES } from '../../contract/figures.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { section } from './blocks.ts';

type Term = readonly [term: string, definition: string];

/** A term is listed if the page has the words before its first comma. */
const WORDS: Record<string, string> = {
  Address: "One of the IP addresses that a gateway's name stands for.",
  Agent: 'A process on another machine that ran some of the viewers.',
  Amplification: 'How many messages the target sends for each input that it takes.',
  Breach: 'A sample that broke the rule of a check.',
  Budget: 'A rule that a figure must keep. The budgets decide the verdict.',
  Check: "Something that the scenario's own code tests or measures.",
  Component: 'A process of the target or of the generator, whose CPU and memory are reported.',
  Correction: 'An event that changes an earlier one, after which viewers fetch the snapshot again.',
  Delivery: 'One event for one viewer. An event that is owed to 1,000 viewers makes 1,000 deliveries.',
  'Design target': 'A rule like a budget, which is reported and does not decide the verdict.',
  Drain: 'The wait at the end of a run for events that are still on their way.',
  Due: 'When the schedule said that something should happen. Times are taken from then, so a stall cannot hide.',
  Event: 'One thing that is published on a topic, and that each viewer of the topic should get.',
  Failover: 'The time from the beginning of a fault until no viewer has a stale picture.',
  Fault: 'Something that the test broke in the target on purpose, and then healed.',
  Flap: "A viewer's dropping its own connection, again and again.",
  Flaw: 'A known wrong design that was switched on, to show that the test catches it.',
  Floor: "A time with the generator's own lag taken off each sample. The truth lies between the floor and the figure.",
  Gap: 'A jump in the sequence, which shows a viewer that it has missed an event.',
  Gateway: 'A server that viewers connect to.',
  Generator: 'Grandstand itself, as the source of the load. Its workers are the processes that hold the viewers.',
  Group: 'A named set of viewers that arrive and behave alike.',
  Inconclusive: 'The run showed neither a pass nor a failure.',
  Ledger: 'The record of which viewer should have got which event, and of what became of each.',
  'Link, poor or healthy': "A viewer's network. The scenario can make one group's slow or unreliable.",
  Live: 'A viewer is live when it is subscribed and is not waiting for a snapshot.',
  Margin: 'How far a figure was from its limit. For a share, it is in percentage points.',
  Modelled: 'Computed from costs that were measured earlier, with no real connections.',
  'n/a': 'There were no samples, or this target gives no way to measure it. It never means zero.',
  Origin: 'The server behind the cache of snapshots.',
  'Own write': 'Something that a viewer wrote, and then looked for.',
  Owed: 'An event is owed to each viewer that held its topic when it was published.',
  'p50, p90, p99, p99.9':
    'Percentiles: 50%, 90%, 99% or 99.9% of the samples took this long or less. p50 is the median.',
  Picture: 'What a viewer would show on its screen, such as the score. It is wrong if it ends unlike the true state.',
  Recovery: 'The time from the end of a fault until every viewer on a healthy link is up to date again.',
  Replay: "The server's sending again what a viewer missed while it was away.",
  Resync: "A viewer's having to bring its picture up to date again, after a gap, a reconnect or a correction.",
  Sample: 'One measurement that goes into a figure, such as the age of one delivery.',
  Seed: 'The number that fixes every random choice, so that the same seed gives the same schedule.',
  Sequence: "An event's number, which rises by one with each event.",
  'Silence, of a group': 'Its viewers neither read, write nor close, as when a phone loses its signal.',
  'Slow drop': "The target's disconnecting a viewer because it reads too slowly.",
  Snapshot: 'The current state of a topic, which a viewer fetches to catch up.',
  'Socket layer': "The generator's way of reading sockets: epoll on Linux, or the portable one, which adds more lag.",
  Stall: "A time in which a group's viewers stop reading, though they stay connected.",
  Target: 'The system under test.',
  Topic: 'A channel that viewers subscribe to, such as one match or one chat room.',
  Undisturbed: 'The part of the run that leaves out faults, the recovery from them, and groups with a poor link.',
  Viewer: 'One simulated client, with a real connection of its own unless the run is modelled.',
  'Viewer-minute': 'One viewer watching for one minute.',
  Wicket: 'In cricket, the dismissal of a batter. It is the moment at which the audience of a score feed surges.',
  Window: 'A named span of the run with figures of its own. A run with faults also has before, during and after.',
};

function termList(title: string, terms: readonly Term[]): Markup {
  const items = terms
    .toSorted(([a], [b]) => a.localeCompare(b, 'en'))
    .map(([term, definition]) => markup`<div><dt>${term}</dt> <dd>${definition}</dd></div>`);
  return markup`<div class="card terms"><h3>${title}</h3><dl>${items}</dl></div>`;
}

/** `shown` is all that the page says. A word that only a definition uses is defined too. */
export function terms(shown: Content): Markup {
  const textOf = (content: Content): string =>
    markup`${content}`.text.replace(/<pre>.*?<\/pre>|<[^>]*>/gs, ' ').toLowerCase();
  const usedIn = (text: string, all: readonly Term[]): Term[] =>
    all.filter(([term]) => text.includes(term.replace(/,.*/, '').toLowerCase()));
  // The faults' own times and losses share their labels with other figures, or with common words.
  const declared = declarationsIn(FIGURES).flatMap(([name, { label, definition }]): Term[] =>
    /^faults\.\*\.(\w+At|lost|recoveryTime)$/.test(name) ? [] : [[label, definition]],
  );
  const page = textOf(shown);
  const figures = usedIn(page, declared);
  const words = usedIn(page + textOf(figures), Object.entries(WORDS));
  return section('Terms', '', [termList('Words', words), termList('Figures', figures)]);
}
