import type { FailureDetails, Protocol, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { overWebSocket } from './over-websocket.ts';
import { failViewer } from './packet-stream.ts';
import { SocketIoClient, type SocketIoOptions } from './socket-io-client.ts';
import { engineUrl, fieldsOf, VERSION_2 } from './socket-io-wire.ts';

const SEPARATOR = '\x1e';
/** Version 2 puts each packet's length before it, as text or as binary. */
const VERSION_2_GREETING = /^(\d+:0\{|\0)/;

interface Session {
  readonly url: URL;
  readonly headers: Record<string, string>;
  /** Packets that wait for the next POST, or for the upgrade. */
  readonly unsent: string[];
  /** While `probing`, a WebSocket is tried. While `pausing`, it works, and the last requests are awaited. */
  stage: 'greeting' | 'polling' | 'probing' | 'pausing';
  isPolling: boolean;
  isReading: boolean;
  isPosting: boolean;
  maxPostBytes: number;
}

/** Socket.IO over HTTP long polling. Where `transports` and the server allow it, a viewer then moves to a WebSocket. */
export class PollingTransport implements Protocol {
  readonly confirms: boolean;
  readonly keepAlive: Protocol['keepAlive'];
  readonly retryMs: SocketIoClient['retryMs'];
  readonly forget: SocketIoClient['forget'];
  readonly subscribe: SocketIoClient['subscribe'];
  readonly unsubscribe: SocketIoClient['unsubscribe'];
  readonly sendMessage: SocketIoClient['sendMessage'];
  readonly unwrap: SocketIoClient['unwrap'];
  private readonly host: ProtocolHost<SocketIoOptions>;
  private readonly client: SocketIoClient;
  private readonly webSocket: Protocol;
  /** Its `write` sends a WebSocket message. */
  private socketHost!: ProtocolHost;
  private readonly headers: (readonly [string, (viewer: number) => string])[];
  /** A viewer has one until it has upgraded. */
  private readonly sessions = new Map<number, Session>();
  private readonly isUpgraded: Uint8Array;

  constructor(host: ProtocolHost<SocketIoOptions>) {
    this.host = host;
    this.isUpgraded = new Uint8Array(host.viewers);
    this.headers = Object.entries(host.settings.headers).map(([name, text]) => [name, host.template(text, 'header')]);
    const hostWith = (own: Partial<ProtocolHost>): typeof host => Object.assign(Object.create(host), own);
    const client = new SocketIoClient(hostWith({ write: (viewer, packet) => this.send(viewer, String(packet)) }));
    this.client = client;
    this.confirms = client.confirms;
    this.keepAlive = client.keepAlive;
    this.retryMs = client.retryMs.bind(client);
    this.forget = client.forget.bind(client);
    this.subscribe = client.subscribe.bind(client);
    this.unsubscribe = client.unsubscribe.bind(client);
    this.sendMessage = client.sendMessage.bind(client);
    this.unwrap = client.unwrap.bind(client);
    const upgrade = (socketHost: ProtocolHost): Protocol => {
      this.socketHost = socketHost;
      return {
        confirms: false,
        start: (viewer) => socketHost.write(viewer, '2probe'),
        read: (viewer, bytes, start, end) => {
          if (this.isUpgraded[viewer] === 1) client.read(viewer, bytes, start, end);
          else this.readProbe(viewer, bytes.toString('latin1', start, end));
        },
        stop: () => {},
      };
    };
    const fail = (viewer: number, cause: string, how?: FailureDetails): void => {
      if (!this.giveUpUpgrade(viewer)) host.fail(viewer, cause, how);
    };
    this.webSocket = overWebSocket(upgrade, { handshakeUrl: engineUrl })(hostWith({ fail }));
  }

  prepare(): Promise<null> {
    return Promise.resolve(null);
  }

  /** Called when the attempt begins, and again when the socket for the upgrade is up. */
  start(viewer: number): void {
    if (this.sessions.has(viewer)) {
      this.webSocket.start(viewer);
      return;
    }
    const session: Session = {
      url: engineUrl(this.host.url(viewer), 'polling'),
      headers: Object.fromEntries(this.headers.map(([name, fill]) => [name, fill(viewer)])),
      unsent: [],
      stage: 'greeting',
      isPolling: false,
      isReading: false,
      isPosting: false,
      maxPostBytes: Infinity,
    };
    this.sessions.set(viewer, session);
    this.client.start(viewer);
    this.advance(viewer, session);
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.webSocket.read(viewer, bytes, start, end);
  }

  stop(viewer: number): void {
    this.sessions.delete(viewer);
    this.isUpgraded[viewer] = 0;
    this.webSocket.stop(viewer);
    this.client.stop(viewer);
  }

  leave(viewer: number): void {
    this.client.leave(viewer);
    this.webSocket.leave?.(viewer);
  }

  private send(viewer: number, packet: string): void {
    const session = this.sessions.get(viewer);
    session?.unsent.push(packet);
    if (session === undefined) this.socketHost.write(viewer, packet);
    else this.advance(viewer, session);
  }

  /** Does whatever is next. The server allows one poll and one POST at a time. */
  private advance(viewer: number, session: Session): void {
    if (this.sessions.get(viewer) !== session || session.isReading) return;
    if (session.stage !== 'pausing') {
      // The poll goes first, to have the connection that has just answered.
      if (!session.isPolling) this.poll(viewer, session);
      if (!session.isPosting && session.unsent.length > 0) this.post(viewer, session);
    } else if (!session.isPolling && !session.isPosting) {
      this.sessions.delete(viewer);
      this.isUpgraded[viewer] = 1;
      for (const packet of ['5', ...session.unsent]) this.socketHost.write(viewer, packet);
    }
  }

  private poll(viewer: number, session: Session): void {
    session.isPolling = true;
    this.request(viewer, session, undefined, (body) => {
      session.isReading = true;
      if (session.stage === 'greeting') this.greeted(viewer, session, body.toString());
      for (let start = 0; start < body.length && this.sessions.get(viewer) === session; ) {
        const found = body.indexOf(SEPARATOR, start);
        const end = found < 0 ? body.length : found;
        this.client.read(viewer, body, start, end);
        start = end + 1;
      }
      session.isPolling = false;
      session.isReading = false;
    });
  }

  private post(viewer: number, session: Session): void {
    const { unsent, maxPostBytes } = session;
    let bytes = 0;
    const over = unsent.findIndex((packet, index) => {
      bytes += Buffer.byteLength(packet) + SEPARATOR.length;
      return index > 0 && bytes > maxPostBytes;
    });
    session.isPosting = true;
    this.request(viewer, session, unsent.splice(0, over < 0 ? unsent.length : over).join(SEPARATOR), () => {
      session.isPosting = false;
    });
  }

  /** A POST if there is a body, and otherwise a poll. Both must go by the viewer's own route, to its session's server. */
  private request(viewer: number, session: Session, body: string | undefined, read: (body: Buffer) => void): void {
    const { url, headers } = session;
    const request =
      body === undefined
        ? { method: 'GET', url, headers }
        : { method: 'POST', url, headers: { ...headers, 'Content-Type': 'text/plain;charset=UTF-8' }, body };
    // A poll that is cut may have lost its packets, so it ends the session. A POST may meet an idle connection's close.
    this.host
      .request(viewer, { ...request, isHeld: true, mayRepeat: body !== undefined })
      .then((reply) => {
        if (this.sessions.get(viewer) !== session) return;
        if (reply.status !== 200) {
          const { message } = fieldsOf(reply.body.toString());
          throw new ProtocolError(`HTTP ${reply.status}`, { words: typeof message === 'string' ? message : undefined });
        }
        read(reply.body);
        this.advance(viewer, session);
      })
      .catch((error: unknown) => {
        if (this.sessions.get(viewer) === session || !(error instanceof ProtocolError))
          failViewer(this.host, viewer, error);
      });
  }

  private greeted(viewer: number, session: Session, text: string): void {
    if (VERSION_2_GREETING.test(text)) throw new ProtocolError(VERSION_2, { isFinal: true });
    const { sid, upgrades, maxPayload } = fieldsOf(text.split(SEPARATOR, 1)[0]!.slice(1));
    if (typeof sid !== 'string') throw new ProtocolError('bad packet');
    session.url.searchParams.set('sid', sid);
    session.maxPostBytes = Number(maxPayload) || Infinity;
    session.stage = 'polling';
    if (!this.host.settings.transports.includes('websocket') || ![upgrades].flat().includes('websocket')) return;
    session.stage = 'probing';
    const url = new URL(this.host.url(viewer));
    url.searchParams.set('sid', sid);
    this.host.redial(viewer, url, () => this.giveUpUpgrade(viewer));
  }

  private readProbe(viewer: number, text: string): void {
    const session = this.sessions.get(viewer)!;
    if (text !== '3probe') throw new ProtocolError('bad packet');
    session.stage = 'pausing';
    this.advance(viewer, session);
  }

  /** As in the standard client, a viewer whose upgrade fails goes on polling. False if it has already upgraded. */
  private giveUpUpgrade(viewer: number): boolean {
    const session = this.sessions.get(viewer);
    if (session === undefined) return false;
    this.webSocket.stop(viewer);
    session.stage = 'polling';
    this.advance(viewer, session);
    return true;
  }
}
