import net from 'node:net';
import tls from 'node:tls';
import fc from 'fast-check';
import { expect, onTestFinished, vi } from 'vitest';
import type {
  Escaping,
  FailureDetails,
  Heartbeat,
  Protocol,
  ProtocolFactory,
  ProtocolHost,
  ProtocolSettings,
  ViewerReply,
  ViewerRequest,
} from '../../contract/protocol.ts';
import { sharedTargetSchema } from '../../contract/target-schema.ts';
import { CookieJars } from '../http/cookie-jars.ts';
import { corrupted, inPieces, readSizes, SEEDED } from '../http/pieces.fixture.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { compileTemplate } from '../template.ts';
import { PROTOCOL_OPTIONS } from './catalog.ts';
import { failViewer } from './packet-stream.ts';

export const until = (check: () => void) => vi.waitFor(check, { timeout: 20_000, interval: 5 });

const newRecord = () => ({
  /** `opened`, `subscribed`, `message` and the causes of failures, in order. */
  calls: [] as string[],
  messages: [] as string[],
  ids: [] as (string | undefined)[],
  written: [] as Buffer[],
  failure: undefined as string | undefined,
  how: undefined as FailureDetails | undefined,
  heartbeat: undefined as Heartbeat | undefined,
  /** What `resumed` was told. */
  resumes: [] as boolean[],
  /** From `prepare` or `redial`. */
  url: undefined as URL | undefined,
  isLive: false,
  isOpened: false,
});

/** A host that records what a protocol tells it, and throws if the protocol breaks the contract. */
export class RecordingHost implements ProtocolHost {
  readonly viewers = 3;
  readonly seen = [newRecord(), newRecord(), newRecord()] as const;
  readonly settings: ProtocolSettings;
  readonly protocol: Protocol;
  readonly jars = new CookieJars();
  topic = 'final';
  /** Lets a test end the connection from inside a call, as the harness may. */
  failOn: string | undefined;

  constructor(factory: ProtocolFactory, target: object = {}) {
    this.settings = sharedTargetSchema.extend(PROTOCOL_OPTIONS).parse({ url: 'tcp://127.0.0.1', ...target });
    this.protocol = factory(this);
  }

  template(text: string, escaping: Escaping) {
    return compileTemplate<number>(text, escaping, {
      topic: (_viewer, topic = this.topic) => topic,
      viewer: (viewer) => viewer,
      runId: () => 'run',
      token: (viewer) => `token${viewer}`,
    });
  }

  url(viewer: number) {
    const { isLive, url } = this.seen[viewer]!;
    return isLive && url ? url : new URL(this.template(this.settings.url[0]!, 'url')(viewer));
  }

  write(viewer: number, data: Uint8Array | string) {
    this.live(viewer).written.push(Buffer.from(data));
  }

  opened(viewer: number) {
    if (this.live(viewer).isOpened) throw new Error('opened twice');
    this.live(viewer).isOpened = true;
    this.note(viewer, 'opened');
  }

  subscribed(viewer: number) {
    this.note(viewer, 'subscribed');
  }

  message(viewer: number, bytes: Buffer, start: number, end: number, id?: string) {
    const record = this.live(viewer);
    if (!record.isOpened || start > end) throw new Error('a message before `opened`, or of negative length');
    record.messages.push(bytes.toString('utf8', start, end));
    record.ids.push(id);
    this.note(viewer, 'message');
  }

  heartbeat(viewer: number, heartbeat: Heartbeat) {
    this.live(viewer).heartbeat = heartbeat;
  }

  resumed(viewer: number, hasWorked: boolean) {
    this.live(viewer).resumes.push(hasWorked);
  }

  redial(viewer: number, url: URL) {
    this.live(viewer).url = url;
    this.protocol.stop(viewer);
    this.protocol.start(viewer);
  }

  cookies(viewer: number, url: URL) {
    return this.jars.header(viewer, url);
  }

  keepCookies(viewer: number, url: URL, setCookies: readonly string[]) {
    this.jars.keep(viewer, url, setCookies);
  }

  request(viewer: number, { url, method, headers: given, body }: ViewerRequest) {
    const { calls } = this.live(viewer);
    const isWanted = () => this.seen[viewer]!.isLive && this.seen[viewer]!.calls === calls;
    const headers = new Headers(given);
    const cookie = this.cookies(viewer, url);
    if (cookie) headers.set('cookie', cookie);
    if (body !== undefined && !headers.has('content-type')) headers.set('content-type', 'application/json');
    return new Promise<ViewerReply>((resolve, reject) => {
      fetch(url, { method, headers, body, redirect: 'manual' })
        .then(async (reply) => {
          const bytes = Buffer.from(await reply.arrayBuffer());
          if (!isWanted()) return;
          this.keepCookies(viewer, url, reply.headers.getSetCookie());
          resolve({ status: reply.status, header: (name) => reply.headers.get(name) ?? undefined, body: bytes });
        })
        .catch(() => isWanted() && reject(new ProtocolError('connection lost')));
    });
  }

  fail(viewer: number, cause: string, how?: FailureDetails) {
    const record = this.live(viewer);
    record.calls.push(cause);
    Object.assign(record, { failure: cause, how, isLive: false });
    this.protocol.stop(viewer);
  }

  start(viewer = 0) {
    Object.assign(this.seen[viewer]!, newRecord(), { isLive: true });
    this.protocol.start(viewer);
    return this.seen[viewer]!;
  }

  feed(stream: Buffer | string, sizes: readonly number[] = [60_000], viewer = 0) {
    inPieces(stream, sizes, (bytes, start, end) => {
      if (this.seen[viewer]!.isLive) this.protocol.read(viewer, bytes, start, end);
    });
    return this.seen[viewer]!;
  }

  private note(viewer: number, call: string) {
    this.live(viewer).calls.push(call);
    if (call === this.failOn) this.fail(viewer, 'stopped by host');
  }

  private live(viewer: number) {
    if (!this.seen[viewer]!.isLive) throw new Error('a call for a viewer that has stopped');
    return this.seen[viewer]!;
  }
}

/** The same, over real sockets, which end with the test. */
export class SocketHost extends RecordingHost {
  ca: string | undefined;
  private readonly sockets: net.Socket[] = [];

  async connect(viewer = 0) {
    const seen = Object.assign(this.seen[viewer]!, newRecord(), { isLive: true });
    delete this.sockets[viewer];
    let url: URL | null | undefined;
    try {
      url = await this.protocol.prepare?.(viewer);
    } catch (error) {
      failViewer(this, viewer, error);
      return seen;
    }
    seen.url = url ?? undefined;
    if (url === null) this.protocol.start(viewer);
    else await this.dial(viewer);
    return seen;
  }

  override redial(viewer: number, url: URL) {
    this.seen[viewer]!.url = url;
    if (this.sockets[viewer]) this.protocol.stop(viewer);
    this.drop(viewer);
    this.dial(viewer).catch((error) => this.fail(viewer, error.code));
  }

  private drop(viewer: number) {
    this.sockets[viewer]?.removeAllListeners('data').removeAllListeners('close').destroy();
  }

  private async dial(viewer: number) {
    const { port, protocol } = this.url(viewer);
    const address = { host: '127.0.0.1', port: Number(port) };
    const isSecure = ['wss:', 'https:', 'mqtts:'].includes(protocol);
    const socket = isSecure ? tls.connect({ ...address, ca: this.ca }) : net.connect(address);
    onTestFinished(() => void socket.destroy());
    await new Promise((resolve, reject) =>
      socket.once(isSecure ? 'secureConnect' : 'connect', resolve).once('error', reject),
    );
    this.attach(viewer, socket);
    this.protocol.start(viewer);
  }

  /** Connects, and waits until the protocol has made this call. */
  async join(call: string, viewer = 0) {
    const seen = await this.connect(viewer);
    await until(() => expect(seen.calls).toContain(call));
    return seen;
  }

  secure(viewer: number) {
    const socket = this.sockets[viewer]!.removeAllListeners('data').removeAllListeners('close');
    this.attach(viewer, tls.connect({ socket, host: '127.0.0.1', ca: this.ca }));
  }

  override write(viewer: number, data: Uint8Array | string) {
    super.write(viewer, data);
    this.sockets[viewer]!.write(data);
  }

  override fail(viewer: number, cause: string, how?: FailureDetails) {
    super.fail(viewer, cause, how);
    this.drop(viewer);
  }

  private attach(viewer: number, socket: net.Socket) {
    this.sockets[viewer] = socket;
    socket.on('data', (data) => this.feed(data, undefined, viewer));
    socket.on('error', () => {}).on('close', () => this.fail(viewer, 'connection lost'));
  }
}

/**
 * Viewer 0 gets a damaged copy of the stream while viewer 1 is half way through a good one. Nothing may throw,
 * viewer 1 may not notice, and viewer 0 must start clean on its next connection.
 */
export function checkGarbageIsContained(host: RecordingHost, open: (viewer: number) => void, stream: Buffer) {
  open(2);
  const expected = host.feed(stream, undefined, 2);
  expect(expected.messages).not.toEqual([]);
  expect(expected.failure).toBeUndefined();
  const garbage = fc.oneof(
    corrupted(stream),
    corrupted(stream),
    fc.uint8Array({ size: 'medium' }).map(Buffer.from<Uint8Array>),
  );
  fc.assert(
    fc.property(garbage, readSizes, fc.nat(stream.length), (damaged, sizes, cut) => {
      open(0);
      open(1);
      host.feed(stream.subarray(0, cut), sizes, 1);
      if (host.feed(damaged, sizes).isLive) host.fail(0, 'connection lost');
      expect(host.feed(stream.subarray(cut), sizes, 1).messages).toEqual(expected.messages);
      open(0);
      expect(host.feed(stream, sizes).messages).toEqual(expected.messages);
      host.fail(0, 'done');
      host.fail(1, 'done');
    }),
    { ...SEEDED, numRuns: 1000 },
  );
}
