import type { ClientOptions, WebSocket } from 'ws';
import { WEBSOCKET_SCHEMES } from '../protocols/schemes.ts';
import { PublishError } from './cause.ts';
import { openConnectedPublisher } from './connected-publisher.ts';
import { MAX_REPLY_BYTES, type PublisherDefinition, type PublisherSettings, type PublishOutcome } from './publisher.ts';
import type { Connection } from './standing-connection.ts';

class WebSocketConnection implements Connection {
  readonly matchesRepliesByOrder: boolean;
  readonly ended: Promise<unknown>;
  private readonly socket: WebSocket;
  private readonly awaitingReply: ((reply: string | undefined) => void)[] = [];
  private readonly timeoutMs: number;
  /** The callers that wait for the pong of the ping in flight, and the later ones that need the next ping. */
  private awaitingPong: (() => void)[] = [];
  private readonly awaitingPing: (() => void)[] = [];
  private pings = 0;
  private pingedAtMs = 0;

  constructor(socket: WebSocket, { wantsReply, timeoutMs }: PublisherSettings) {
    this.socket = socket;
    this.timeoutMs = timeoutMs;
    this.matchesRepliesByOrder = wantsReply;
    this.ended = new Promise((resolve) => socket.once('close', resolve));
    // The close follows every error.
    socket.on('error', () => {});
    // Whatever nobody waits for is dropped: a server may send its publishers every event too.
    socket.on('message', (data: Buffer) => {
      this.awaitingReply.shift()?.(data.length > MAX_REPLY_BYTES ? undefined : data.toString());
    });
    socket.on('pong', (data: Buffer) => this.answered(Number(data.toString())));
  }

  async send(_topic: string, body: string): Promise<PublishOutcome> {
    if (this.socket.readyState !== this.socket.OPEN) return { fate: 'refused', cause: 'not connected' };
    this.socket.send(body);
    if (this.matchesRepliesByOrder) {
      return { fate: 'accepted', reply: await new Promise((resolve) => this.awaitingReply.push(resolve)) };
    }
    // Frames are read in order, so the pong shows that the server has read the message.
    await this.ping();
    return { fate: 'accepted' };
  }

  /** One ping is in flight at a time, since a server may cut off a peer that has many unanswered. */
  ping(): Promise<void> {
    const answer = new Promise<void>((resolve) => this.awaitingPing.push(resolve));
    const isOverdue = performance.now() - this.pingedAtMs > this.timeoutMs;
    if (this.awaitingPong.length === 0 || isOverdue) this.sendPing();
    return answer;
  }

  end(): void {
    // The close frame is written at once. Waiting for its answer would let a frozen server hold up the run.
    this.socket.close(1000);
    this.socket.terminate();
  }

  private sendPing(): void {
    this.awaitingPong = this.awaitingPong.concat(this.awaitingPing.splice(0));
    this.pingedAtMs = performance.now();
    this.socket.ping(String(++this.pings));
  }

  /** A server may send pongs that answer no ping. */
  private answered(number: number): void {
    if (number !== this.pings) return;
    for (const resolve of this.awaitingPong.splice(0)) resolve();
    if (this.awaitingPing.length > 0) this.sendPing();
  }
}

/** `watch` is given the socket before it opens, for a protocol that runs on it. */
export async function connectWebSocket(
  url: URL,
  headers: Record<string, string>,
  settings: PublisherSettings,
  watch?: (socket: WebSocket) => void,
): Promise<Connection> {
  const { WebSocket } = await import('ws');
  const socket = new WebSocket(url, { ...(settings.tls as ClientOptions), headers, perMessageDeflate: false });
  const connection = new WebSocketConnection(socket, settings);
  watch?.(socket);
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise((resolve, reject) => {
      const giveUp = (cause: string): void => reject(new PublishError(cause));
      timer = setTimeout(
        () => giveUp(socket.readyState === WebSocket.OPEN ? 'no pong' : 'timeout'),
        settings.timeoutMs,
      );
      socket.once('unexpected-response', (_, response) => giveUp(`HTTP ${response.statusCode}`));
      socket.once('error', reject);
      socket.once('close', (code) => giveUp(`closed ${code}`));
      // The round trip also lets a greeting go by, which would otherwise be taken for the first reply.
      socket.once('open', () => void connection.ping().then(resolve));
    });
    return connection;
  } catch (error) {
    socket.terminate();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export const webSocketPublisher: PublisherDefinition = {
  schemes: WEBSOCKET_SCHEMES,
  keys: ['headers', 'ack', 'accepted'],
  open: (settings) => openConnectedPublisher(settings, connectWebSocket, settings.wantsReply),
};
