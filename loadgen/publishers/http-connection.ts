import net, { type Socket } from 'node:net';
import tls, { type ConnectionOptions } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { ProtocolError } from '../http/protocol-error.ts';
import { type ResponseHead, type ResponseListener, ResponseReader } from '../http/response-reader.ts';
import { isSuccess, mayHaveBeenApplied } from '../http/status.ts';
import { wordsIn } from '../reading/unreadable.ts';
import { causeOf, PublishError } from './cause.ts';
import { MAX_REPLY_BYTES, type PublisherSettings, type PublishOutcome } from './publisher.ts';

/**
 * A request that crosses with the server's closing of an idle connection may or may not have been read, and to send
 * it again could publish it twice. So we close first: common servers wait 2 s or more.
 */
const MAX_IDLE_MS = 1500;
/** A server that says that it keeps an idle connection for a second or less leaves no safe time to use it again. */
const SOON_CLOSED = /^timeout=[01]\b/;
const readBuffer = Buffer.allocUnsafeSlow(65_536);

/** Gives the socket, and the name of the event that says that it is ready. */
export function dial(
  url: URL,
  secure: ConnectionOptions | undefined,
  onread?: net.OnReadOpts,
): { socket: Socket; ready: string } {
  const { protocol, hostname, port } = urlToHttpOptions(url);
  if (protocol !== 'http:' && protocol !== 'https:') throw new PublishError('not an HTTP URL');
  const isSecure = protocol === 'https:';
  const address = { host: hostname ?? '', port: Number(port ?? (isSecure ? 443 : 80)), onread };
  if (!isSecure) return { socket: net.connect(address).setNoDelay(), ready: 'connect' };
  const servername = secure?.servername ?? (net.isIP(address.host) ? undefined : address.host);
  return { socket: tls.connect({ ...address, ...secure, servername }).setNoDelay(), ready: 'secureConnect' };
}

/**
 * A kept-alive connection that carries one publish at a time. An author waits for each answer, so the time that Node's
 * HTTP client takes over a request would come straight off the rate that the author can reach.
 */
export class HttpConnection implements ResponseListener {
  readonly #socket: Socket;
  readonly #reader = new ResponseReader(this);
  readonly #settings: PublisherSettings;
  readonly #answerTimer: NodeJS.Timeout;
  readonly #idleTimer: NodeJS.Timeout;
  readonly #pool: ConnectionPool;
  #resolve: ((outcome: PublishOutcome) => void) | undefined;
  /** Until it is true, the server cannot have read any of a request. */
  #isConnected = false;
  #status = 0;
  #staysOpen = false;
  #isAnswered = false;
  #replyBytes = 0;
  #reply: Buffer[] = [];

  constructor(url: URL, settings: PublisherSettings, pool: ConnectionPool) {
    const callback = (length: number): boolean => this.#read(length);
    const { socket, ready } = dial(url, settings.tls, { buffer: readBuffer, callback });
    this.#socket = socket;
    this.#pool = pool;
    this.#settings = settings;
    this.#answerTimer = setTimeout(() => this.#resolve && this.close('timeout'), settings.timeoutMs);
    this.#idleTimer = setTimeout(() => this.#resolve ?? this.close('idle'), MAX_IDLE_MS);
    socket.once(ready, () => (this.#isConnected = true));
    socket.on('error', (error) => this.close(causeOf(error)));
    socket.on('end', () => {
      this.#reader.closed();
      this.close('ECONNRESET');
    });
    pool.all.add(this);
  }

  send(request: Buffer): Promise<PublishOutcome> {
    this.#socket.write(request);
    this.#answerTimer.refresh();
    return new Promise((resolve) => (this.#resolve = resolve));
  }

  /** `cause` is why a publish that has had no answer failed. */
  close(cause: string): void {
    const { all, idle } = this.#pool;
    if (!all.delete(this)) return;
    if (this.#resolve === undefined) idle.splice(idle.indexOf(this), 1);
    clearTimeout(this.#answerTimer);
    clearTimeout(this.#idleTimer);
    this.#socket.destroy();
    this.#conclude(this.#status === 0 ? { fate: this.#isConnected ? 'unknown' : 'refused', cause } : this.#outcome());
  }

  head(head: ResponseHead): void {
    if (this.#isAnswered || head.status === 101) throw new ProtocolError('unexpected response');
    this.#status = head.status;
    this.#staysOpen = head.staysOpen && !SOON_CLOSED.test(head.header('keep-alive') ?? '');
    // The reader would wait for a body that never comes.
    if (this.#settings.method.toUpperCase() === 'HEAD') throw new ProtocolError('no body');
  }

  body(bytes: Buffer, start: number, end: number): void {
    this.#replyBytes += end - start;
    if (this.#replyBytes > MAX_REPLY_BYTES) throw new ProtocolError('too large');
    if (this.#keepsReply) this.#reply.push(Buffer.from(bytes.subarray(start, end)));
  }

  end(): void {
    this.#isAnswered = true;
  }

  #read(length: number): boolean {
    try {
      // What a server says to no request, such as a 408 before it closes, is no answer to the next.
      if (this.#resolve === undefined) throw new ProtocolError('unexpected response');
      this.#reader.read(readBuffer, 0, length);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      this.close(error.message);
      return false;
    }
    if (!this.#isAnswered) return true;
    if (this.#staysOpen && this.#socket.writableLength === 0) {
      this.#pool.idle.push(this);
      this.#idleTimer.refresh();
      this.#conclude(this.#outcome());
    } else this.close('closed');
    return true;
  }

  /** The status decides the fate, even if the rest of the reply is lost. */
  #outcome(): PublishOutcome {
    const status = this.#status;
    const body = this.#keepsReply && this.#isAnswered ? Buffer.concat(this.#reply) : undefined;
    if (isSuccess(status)) return { fate: 'accepted', reply: body?.toString() };
    const fate = mayHaveBeenApplied(status) ? 'unknown' : 'refused';
    return { fate, cause: `HTTP ${status}`, reply: (body && wordsIn(body)) || undefined };
  }

  get #keepsReply(): boolean {
    return this.#settings.wantsReply || this.#settings.showsReplies === true || !isSuccess(this.#status);
  }

  #conclude(outcome: PublishOutcome): void {
    this.#resolve?.(outcome);
    this.#resolve = undefined;
    this.#status = 0;
    this.#isAnswered = false;
    this.#replyBytes = 0;
    this.#reply = [];
  }
}

/** The open connections to one origin. Each keeps its own place in these. */
export interface ConnectionPool {
  readonly all: Set<HttpConnection>;
  /** The most recently used is last. */
  readonly idle: HttpConnection[];
}
