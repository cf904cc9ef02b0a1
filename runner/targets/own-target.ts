import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { eventBodyOf, eventWritesOf } from '../../contract/loads.ts';
import { withTlsAdvice } from '../../contract/tls-advice.ts';
import { getText } from '../../loadgen/http/call.ts';
import { bodyShapeOf } from '../../loadgen/ledger/body-shape.ts';
import { type PlannedTarget, topicName } from '../../loadgen/plan/plan.ts';
import { parseExactJson, parseJson, pathReader, readSequence } from '../../loadgen/reading/fields.ts';
import { digestOf, Pictures } from '../../loadgen/reading/pictures.ts';
import { compileHeaders, compileTemplate } from '../../loadgen/template.ts';
import { noticesCrashes } from '../components/declared-parts.ts';
import { OwnParts } from '../components/own-parts.ts';
import type { Truth } from '../controller/state-audit.ts';
import { watchedComponents } from '../resources/watched-components.ts';
import { spreadOverAddresses } from './endpoints.ts';
import { type FirstViewer, firstViewerFor } from './first-viewer.ts';
import { type LookUp, lookUpHere } from './look-up.ts';
import { meterOwnAmplification } from './own-amplification.ts';
import { comparedBodyOf, openOwnFeed } from './own-feed.ts';
import { planOwnTarget } from './own-plan.ts';
import type { OwnScenario } from './own-scenario.ts';
import { planOwnGroups } from './own-traffic.ts';
import type { Target, TargetContext } from './target.ts';
import { faultsOf } from './target-faults.ts';
import { nameUrls } from './url-names.ts';

/** Only the bundled system reports these. */
const NO_SYSTEM = { peakUnreadBytes: null, foldDivergences: null, logMismatches: null } as const;

export interface FetchedSnapshot {
  readonly sequence: number;
  /** Whether `sequence` is only the last digits of a longer number. */
  readonly isCutShort: boolean;
  readonly body: unknown;
}

/** Fetches a topic's snapshot as the run's first viewer would. */
async function fetchSnapshot(
  scenario: OwnScenario,
  planned: PlannedTarget,
  viewer: FirstViewer,
  { topic, atLeast }: { topic: string; atLeast: number },
): Promise<FetchedSnapshot> {
  const { snapshot } = planned;
  if (snapshot === undefined) throw new Error('the target has no snapshot');
  const placeholders = { ...viewer.placeholders, topic: () => topic, topics: () => topic, atLeast: () => atLeast };
  const url = compileTemplate(snapshot.url[0] ?? '', 'url', placeholders)(0);
  const text = await getText(url, {
    headers: { ...viewer.cookieHeader(url), ...compileHeaders(snapshot.headers, placeholders)(0) },
    tls: planned.tls,
    maxBytes: planned.maxMessageSize,
    timeoutMs: scenario.joinTimeout,
  });
  const body = parseJson(text);
  if (body === undefined) throw new Error('the reply is not JSON');
  const written = pathReader(snapshot.sequence)(parseExactJson(text));
  const sequence = readSequence(written);
  if (Number.isNaN(sequence)) throw new Error(`the reply has no readable sequence at "${snapshot.sequence}"`);
  return { sequence, isCutShort: BigInt(String(written)) !== BigInt(sequence), body };
}

/** Gets ready to test the user's own system. */
export async function openOwnTarget(scenario: OwnScenario, context: TargetContext): Promise<Target> {
  if (context.flaw !== undefined) throw new UsageError('--flaw needs a scenario whose target is the bundled system.');
  const groups = planOwnGroups(scenario);
  const plan = await planOwnTarget(scenario, context.file, context.machine);
  const parts = new OwnParts(scenario, context);
  return parts.openFor(async () => ({ ...(await reach(scenario, context, plan, parts)), groups }));
}

/** Connects to the system, once its parts are up. */
async function reach(
  scenario: OwnScenario,
  context: TargetContext,
  plan: Awaited<ReturnType<typeof planOwnTarget>>,
  parts: OwnParts,
): Promise<Omit<Target, 'groups'>> {
  const { runId } = context;
  const { publish, target } = scenario;
  const gatewayNames = nameUrls(target.url, context.shown.target);
  const lookUp: LookUp = context.lookUp ?? (async (destination) => [await lookUpHere(destination)]);
  const spread = await spreadOverAddresses(plan.planned, {
    gatewayNames,
    lookUp: target.spreadAddresses === false ? undefined : lookUp,
    localAddress: scenario.generator.sourceAddresses?.[0],
  });
  const topics = Array.from({ length: scenario.topics.count }, (_, topic) =>
    topicName({ topics: scenario.topics, runId }, topic),
  );
  const firstViewer = firstViewerFor(scenario, plan.planned, context);
  async function snapshotOf(index: number, atLeast: number): Promise<FetchedSnapshot> {
    const topic = topics[index] ?? '';
    return fetchSnapshot(scenario, plan.planned, await firstViewer(topic), { topic, atLeast });
  }

  const heads: number[] = [];
  if (publish !== undefined && target.snapshot !== undefined) {
    for (const topic of topics.keys()) {
      const { sequence, isCutShort } = await snapshotOf(topic, 0).catch((error: unknown) => {
        throw new StartError(
          withTlsAdvice(
            `The snapshot, which says where publishing must start, could not be read: ${messageOf(error)}.`,
          ),
        );
      });
      if (isCutShort && publish.ack === undefined) {
        throw new StartError(
          "The snapshot's sequence has over 15 digits, which {{sequence}} cannot count on from. Use publish.ack.",
        );
      }
      heads.push(sequence);
    }
  }
  const templates = [
    ...(publish ? [comparedBodyOf(publish)] : []),
    ...eventWritesOf(scenario.viewers).map(eventBodyOf),
  ];
  const bodies = templates.map((template) => bodyShapeOf(template ?? '', target));
  const feed =
    publish &&
    (await openOwnFeed(scenario, publish, { ...context, topics, bases: [...heads], bodies }).catch((error: unknown) => {
      throw error instanceof StartError
        ? new StartError(withTlsAdvice(error.message, publish.tls ? 'publish' : 'target'))
        : error;
    }));

  const { state } = target;
  async function truth(topic: number): Promise<Truth> {
    if (state?.expected !== undefined) {
      const expected = await state.expected(topics[topic] ?? '');
      if (expected === undefined) throw new Error('state.expected returned nothing');
      const digest = digestOf(expected);
      return { digest, digestAt: (sequence) => (sequence === heads[topic] ? digest : undefined) };
    }
    const head = heads[topic] ?? 0;
    const { sequence, body } = await freshSnapshot(() => snapshotOf(topic, head), head, scenario.joinTimeout);
    const digest = new Pictures(state, 1).truthIn(body);
    return { digest, digestAt: (at) => (at === sequence ? digest : undefined) };
  }

  return {
    ...plan,
    ...spread,
    description: spread.endpoints.map(({ gateway, name }) => name ?? gatewayNames[gateway]).join(', '),
    gatewayNames,
    feed,
    bodies,
    faults: faultsOf(context, parts.faultSubjects),
    truth: state && truth,
    async auditLoad(audit) {
      await scenario.audit?.(audit);
      return [];
    },
    onPublished({ topic, sequence, certain }) {
      if (certain) heads[topic] = Math.max(heads[topic] ?? sequence, sequence);
    },
    amplification: scenario.amplification && meterOwnAmplification(scenario, scenario.amplification),
    processes: watchedComponents(scenario, parts.processes),
    record: parts.record,
    reportsSlowDrops: false,
    system: () => ({ ...NO_SYSTEM, crashes: noticesCrashes(scenario) ? parts.record.crashes.length : null }),
    async close() {
      try {
        await feed?.publisher.close();
        await parts.noteAnyDown();
      } finally {
        await parts.close();
      }
    },
  };
}

/** A cache may still hold a snapshot from before the last event, against which every correct viewer would look wrong. */
async function freshSnapshot(
  fetch: () => Promise<FetchedSnapshot>,
  head: number,
  withinMs: number,
): Promise<FetchedSnapshot> {
  const deadlineMs = performance.now() + withinMs;
  for (;;) {
    const snapshot = await fetch();
    if (snapshot.sequence >= head) return snapshot;
    if (performance.now() > deadlineMs)
      throw new Error(`the snapshot stayed at ${snapshot.sequence}, behind the last event, ${head}`);
    await sleep(200);
  }
}
