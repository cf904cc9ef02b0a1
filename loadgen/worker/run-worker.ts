import { messageOf } from '../../contract/errors.ts';
import type { ProtocolFactory } from '../../contract/protocol.ts';
import { seededRandom } from '../../contract/random.ts';
import { ImpairedLink } from '../links/impaired-link.ts';
import { cohortOf, type Plan } from '../plan/plan.ts';
import { ViewerPlan } from '../plan/viewer-plan.ts';
import { MessageReader } from '../reading/message-reader.ts';
import { Pictures } from '../reading/pictures.ts';
import { type ChosenLayer, chooseLayer } from '../sockets/choose-layer.ts';
import { Dialer } from '../sockets/dialer.ts';
import { snapshotSync } from '../sync/snapshot-sync.ts';
import { streamSync } from '../sync/stream-sync.ts';
import { Tally } from '../tally/tally.ts';
import type { Channel, FromWorker, ToWorker, Written } from './messages.ts';
import { type CodeLoader, protocolOf, viewerTexts } from './viewer-code.ts';
import { ViewerMeter } from './viewer-meter.ts';
import { ViewerTable } from './viewer-table.ts';
import { deferredTrace, withWireTrace } from './wire-trace.ts';
import { Worker } from './worker.ts';
import { WorkerClock } from './worker-clock.ts';
import { ledgerFor } from './worker-ledger.ts';

type Line = Channel<FromWorker, ToWorker>;

type Hide = (secret: string) => void;

/**
 * Runs one share of the crowd for a controller. Resolves when the run is settled; the caller then ends the process.
 * `hide` is given each value that a step captures, and each long cookie.
 */
export function runWorker(channel: Line, loadCode: CodeLoader, hide: Hide = () => undefined): Promise<void> {
  return new Promise((done) => {
    let worker: Worker | undefined;
    channel.onMessage((message) => {
      if (message.type !== 'plan') {
        worker?.handle(message);
        if (message.type === 'settle') done();
        return;
      }
      prepare(message.plan, message.worker, channel, loadCode, hide).then(
        ({ worker: prepared, sockets: { layer, note } }) => {
          worker = prepared;
          channel.send({ type: 'ready', planned: worker.planned, sockets: layer.name, socketsNote: note });
        },
        (error: unknown) => channel.send({ type: 'broken', reason: messageOf(error) }),
      );
    });
  });
}

interface Prepared {
  readonly worker: Worker;
  readonly sockets: ChosenLayer;
}

async function prepare(plan: Plan, index: number, channel: Line, loadCode: CodeLoader, hide: Hide): Promise<Prepared> {
  const code = plan.code === undefined ? {} : await loadCode(plan.code);
  // A scenario's own protocol may keep state by a viewer's number, and a log is read only once everyone has left.
  const reusesPlaces = code.protocol === undefined && plan.origin !== 'log';
  const viewerPlan = new ViewerPlan(plan, index, reusesPlaces);
  const tally = new Tally();
  const clock = new WorkerClock(tally);
  const sockets = await chooseLayer(clock, plan.target.tls);
  const dialer = new Dialer(sockets.layer, plan.target);
  const stepCalls = plan.target.steps?.flatMap(({ http }) => http ?? []) ?? [];
  dialer.prepareFor(
    [plan.target, stepCalls, plan.target.snapshot ?? [], plan.load?.requests ?? []]
      .flat()
      .flatMap(({ url }) => url ?? []),
  );
  const pictures = new Pictures(code.state, plan.topics.count);
  const table = new ViewerTable(viewerPlan, pictures.initial);
  const recorder = tally.byViewer(
    (viewer) => cohortOf(plan, viewerPlan.group[viewer]!, viewerPlan.endpoint[viewer]!),
    (viewer) => cohortOf(plan, viewerPlan.group[viewer]!, table.fellBehindAt[viewer]!),
  );
  const trace = plan.traced
    ? deferredTrace(
        (step, atMs) => channel.send({ type: 'trace', atMs, step }),
        () => clock.now(),
      )
    : undefined;
  const measuring = { trace, plan, viewerPlan, table, clock, recorder, ledger: ledgerFor(plan, viewerPlan, recorder) };
  const shared = {
    ...measuring,
    ...(await viewerTexts(plan, viewerPlan, code)),
    tally,
    dialer,
    hide,
    links: plan.groups.map(
      ({ name, link }) => link && new ImpairedLink(link, clock, seededRandom(plan.seed, `${name} ${index}`)),
    ),
  };
  const bare = await protocolOf(plan, code);
  const traced = (create: ProtocolFactory): ProtocolFactory => (trace ? withWireTrace(create, trace) : create);
  const protocol =
    plan.target.steps?.length || code.tokens
      ? (await import('../steps/with-steps.ts')).withSteps(bare, { ...shared, written: code.steps, traced })
      : traced(bare);
  const sync = code.sync ?? (plan.target.snapshot ? snapshotSync : streamSync);
  const tell = (written: Written): void => channel.send({ type: 'written', written });
  const load =
    plan.load &&
    (await (
      await import('../requests/load.ts')
    ).Load.prepare({ ...shared, planned: plan.load, worker: index, tell }, code.driver));
  const worker = new Worker({
    ...shared,
    meter: new ViewerMeter(measuring),
    hasDecoder: code.decode !== undefined,
    initial: pictures.initial,
    keepsPictures: [plan.target.snapshot, code.state, code.sync, code.driver].some((part) => part !== undefined),
    protocol: load?.watchMessages(protocol) ?? protocol,
    sync: load?.watchStates(sync) ?? sync,
    reader: ({ protocol }) =>
      new MessageReader(
        plan,
        {
          decode: code.decode,
          unwrap: protocol.unwrap?.bind(protocol),
          unwrapKeys: protocol.unwrapKeys,
          replyTo: shared.replyTo,
        },
        pictures,
      ),
    pictures,
    reusesPlaces,
    load,
    send: (message) => channel.send(message),
  });
  return { worker, sockets };
}
