import type { Snapshot } from '../../contract/viewer.ts';
import { withFewViewers } from '../../loadgen/plan/few-viewers.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { ViewerPlan } from '../../loadgen/plan/viewer-plan.ts';
import { parseJson } from '../../loadgen/reading/fields.ts';
import { type Message, MessageReader } from '../../loadgen/reading/message-reader.ts';
import { Pictures } from '../../loadgen/reading/pictures.ts';
import { type Counter, Tally } from '../../loadgen/tally/tally.ts';
import { Connections } from '../../loadgen/worker/connections.ts';
import { Dialer } from '../../loadgen/worker/dialer.ts';
import { Snapshots } from '../../loadgen/worker/snapshots.ts';
import { protocolOf, type ViewerCode, viewerTexts } from '../../loadgen/worker/viewer-code.ts';
import { WorkerClock } from '../../loadgen/worker/worker-clock.ts';

export interface SeenMessage {
  readonly text: string;
  /** The protocol's own id for it. */
  readonly id: string | undefined;
  /** What `fields` are paths into. Undefined if it is not JSON, or if the scenario has a decoder. */
  readonly payload: unknown;
  readonly read: Message;
}

export type SeenSnapshot =
  { readonly text: string; readonly sequence: number; readonly counter: Counter } | { text?: string; cause: string };

export interface ViewerListener {
  connected(): void;
  opened(): void;
  /** `head` is NaN unless the confirmation gave the topic's newest sequence. */
  subscribed(isConfirmed: boolean, head: number): void;
  message(message: SeenMessage): void;
  ended(cause: string): void;
}

export interface LoneViewer {
  connect(): void;
  fetchSnapshot(atLeast: number): Promise<SeenSnapshot>;
  leave(): void;
}

const VIEWER = 0;

/** A run's first viewer, on the run's own connection, protocol and reader, that tells all that it sees and never retries. */
export async function loneViewer(whole: Plan, code: ViewerCode, listener: ViewerListener): Promise<LoneViewer> {
  const plan = withFewViewers(whole, 1);
  const viewerPlan = new ViewerPlan(plan, 0);
  const tally = new Tally();
  const parts = {
    plan,
    viewerPlan,
    clock: new WorkerClock(tally),
    dialer: new Dialer(plan.target),
    ...(await viewerTexts(plan, viewerPlan, code)),
    protocol: await protocolOf(plan, code),
    links: [undefined],
  };
  let isOpen = false;
  const confirmsByMessage = plan.target.subscribed !== undefined;

  const connections = new Connections(parts, {
    progressed: () => listener.connected(),
    opened() {
      isOpen = true;
      listener.opened();
      if (!protocol.confirms && !confirmsByMessage) listener.subscribed(false, NaN);
    },
    subscribed() {
      if (!confirmsByMessage) listener.subscribed(true, NaN);
    },
    message(_viewer, bytes, start, end, id) {
      const text = bytes.toString('utf8', start, end);
      const read = reader.message(bytes, start, end, id);
      const parsed = code.decode === undefined ? parseJson(text) : undefined;
      listener.message({ text, id, payload: parsed !== undefined && unwrap ? unwrap(parsed) : parsed, read });
      if (read.confirms !== undefined) listener.subscribed(true, read.confirms.head);
    },
    ended(_viewer, cause) {
      isOpen = false;
      listener.ended(cause);
    },
  });
  const { protocol } = connections;
  const unwrap = protocol.unwrap?.bind(protocol);
  const reader = new SnapshotKeeper(plan, { decode: code.decode, unwrap }, new Pictures(code.state, 1));
  const { keepAlive } = protocol;
  const pings = keepAlive && setInterval(() => isOpen && keepAlive.send(VIEWER), keepAlive.everyMs);

  function fetchSnapshot(atLeast: number): Promise<SeenSnapshot> {
    let counter: Counter = 'snapshot:unmarked';
    const recorder = {
      ...tally.byViewer(() => 0),
      count(_viewer: number, counted: Counter): void {
        if (counted.startsWith('snapshot:')) counter = counted;
      },
    };
    return new Promise((resolve) => {
      new Snapshots(plan.target, plan.joinTimeoutMs, { ...parts, reader, recorder }).fetch(
        VIEWER,
        viewerPlan.topic[VIEWER]!,
        atLeast,
        {
          isWanted: () => true,
          got: ({ sequence }) => resolve({ text: reader.text ?? '', sequence, counter }),
          failed: (cause) => resolve({ text: reader.text, cause }),
        },
      );
    });
  }

  return {
    connect: () => connections.connect(VIEWER),
    fetchSnapshot,
    leave() {
      clearInterval(pings);
      if (isOpen) protocol.leave?.(VIEWER);
      connections.close(VIEWER);
    },
  };
}

/** A run keeps only what it made of a snapshot. A probe shows the snapshot itself too. */
class SnapshotKeeper extends MessageReader {
  text: string | undefined;

  override snapshot(bytes: Buffer, start: number, end: number): Snapshot | undefined {
    this.text = bytes.toString('utf8', start, end);
    return super.snapshot(bytes, start, end);
  }
}
