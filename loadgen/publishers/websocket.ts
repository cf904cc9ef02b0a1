import { type ClientOptions, WebSocket } from 'ws';
import { PublishError } from './cause.ts';
import { openConnectedPublisher } from './connected-publisher.ts';
import { MAX_REPLY_BYTES, type Publisher, type PublisherSettings, type PublishOutcome } from './publisher.ts';
import type { Connection } from './standing-connection.ts';

class WebSocketConnection implements Connection {
  readonly matchesRepliesByOrder: boolean;
  readonly ended: Promise<unknown>;
  private readonly socket: WebSocket;
  private readonly awaitingReply: ((reply: string | undefined) => void)[] = [];
  private readonly awaitingPong = new Map<number, () => void>();
  private pings = 0;

  constructor(socket: WebSocket, wantsReply: boolean) {
    this.socket = socket;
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
    if (this.socket.readyState !== WebSocket.OPEN) return { fate: 'refused', cause: 'not connected' };
    this.socket.send(body);
    if (this.matchesRepliesByOrder) {
      return { fate: 'accepted', reply: await new Promise((resolve) => this.awaitingReply.push(resolve)) };
    }
    // Frames are read in order, so the pong shows that the server has read the message.
    await this.ping();
    return { fate: 'accepted' };
  }

  ping(): Promise<void> {
    const number = ++this.pings;
    this.socket.ping(String(number));
    return new Promise((resolve) => this.awaitingPong.set(number, resolve));
  }

  end(): void {
    // The close frame is written at once. Waiting for its answer would let a frozen server hold up the run.
    this.socket.close(1000);
    this.socket.terminate();
  }

  /** A server may answer only the latest of several pings, and may send pongs that answer none. */
  private answered(latest: number): void {
    if (!this.awaitingPong.has(latest)) return;
    for (const [number, resolve] of this.awaitingPong) {
      if (number > latest) return;
      this.awaitingPong.delete(number);
      resolve();
    }
  }
}

async function connect(url: URL, headers: Record<string, string>, settings: PublisherSettings): Promise<Connection> {
  const socket = new WebSocket(url, { ...(settings.tls as ClientOptions), headers, perMessageDeflate: false });
  const connection = new WebSocketConnection(socket, settings.wantsReply);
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

export function openWebSocketPublisher(settings: PublisherSettings): Promise<Publisher> {
  return openConnectedPublisher(settings, connect, settings.wantsReply);
}
