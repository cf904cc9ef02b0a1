import { eventBodyOf, eventWritesOf, loadsOf } from '../../contract/loads.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { type Problem, problemAt } from './problem.ts';
import { protocolOf } from './protocols.ts';

/** Whether the events of a topic with several authors can be told apart, and the rest of the scenario suits them. */
export function* authorProblems(scenario: OwnScenario): Generator<Problem> {
  const { target, publish, topics, viewers } = scenario;
  const { fields } = target;
  const decodes = target.decode !== undefined;
  const isStamped = (body: string): boolean => body.includes('{{sentAt}}') && (fields.sentAt !== undefined || decodes);

  for (const { path, load } of loadsOf(scenario)) {
    if (!('every' in load)) continue;
    const body = eventBodyOf(load);
    const at = [...path, load.send === undefined ? 'body' : 'send'];
    if (body === undefined) {
      if (JSON.stringify(load).includes('{{sequence}}'))
        yield problemAt(path, 'needs {{sequence}} in its send or body too, where viewers can get it');
    } else if (fields.sequence === undefined && !decodes && !isStamped(body)) {
      yield problemAt(
        at,
        'is an event, so viewers need target.fields.sequence, or {{sentAt}} here and target.fields.sentAt',
      );
    } else if (!/\{\{(viewer|author|id|token)\}\}/.test(body) && !isStamped(body)) {
      yield problemAt(
        at,
        'needs {{viewer}} or {{sentAt}} (with target.fields.sentAt), to tell its events from those of other authors',
      );
    } else if ((viewers[Number(path[1])]?.topics ?? 1) > 1 && !JSON.stringify(load).includes('{{topic}}')) {
      if (load.send !== undefined && protocolOf(target)?.sends?.addsTopic) continue;
      yield problemAt(at, 'needs {{topic}}, since its viewer writes to each of its topics in turn');
    }
  }

  const hasSeveralPublishers = (publish?.authors ?? 1) > 1;
  const countsApart = hasSeveralPublishers && publish?.ack === undefined;
  if (publish && !publish.send && countsApart && !publish.body.includes('{{author}}') && !isStamped(publish.body))
    yield problemAt(
      'publish.body',
      'needs {{author}} or {{sentAt}} (with target.fields.sentAt), since each author counts from 1',
    );
  const viewersWrite = eventWritesOf(viewers).length > 0;
  const isWatchedByAuthor = !publish && !viewersWrite && fields.author !== undefined;
  for (const key of ['snapshot', 'state'] as const)
    if (target[key] !== undefined && (viewersWrite || countsApart || isWatchedByAuthor))
      yield problemAt(['target', key], 'needs one sequence for each topic, and here each author has its own');
  if (topics.latestOnly && (viewersWrite || hasSeveralPublishers || isWatchedByAuthor))
    yield problemAt(
      'topics.latestOnly',
      "needs one author for each topic, since nothing says which of two authors' events is the latest",
    );
  if (target.echo !== undefined && !viewers.some(({ writes }) => writes?.length))
    yield problemAt('target.echo', 'would be ignored, as no viewer writes');
}
