import { once } from 'node:events';
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { causeOf, PublishError, unreachable } from './cause.ts';
import {
  MAX_REPLY_BYTES,
  type Publisher,
  type PublisherSettings,
  type PublishOutcome,
  topicsToOpen,
} from './publisher.ts';

/**
 * A request that crosses with the server's closing of an idle connection may or may not have been read, and to send
 * it again could publish it twice. So we close first: common servers wait 2 s or more.
 */
const MAX_IDLE_MS = 1500;

function outcomeOf(status: number): PublishOutcome {
  if (status >= 200 && status < 300) return { fate: 'accepted' };
  // A proxy gives these when it has passed the request on and heard nothing useful back.
  return { fate: status === 502 || status === 504 ? 'unknown' : 'refused', cause: `HTTP ${status}` };
}

/** Reads to the end even when the reply is not wanted, so that the connection can be used again. */
async function readReply(response: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) return undefined;
      chunks.push(chunk);
    }
  } catch {
    return undefined;
  }
  return Buffer.concat(chunks).toString();
}

class HttpPublisher implements Publisher {
  readonly serial = true;
  private readonly settings: PublisherSettings;
  private readonly plain: http.Agent;
  private readonly secure: https.Agent;

  constructor(settings: PublisherSettings) {
    this.settings = settings;
    this.plain = new http.Agent({ keepAlive: true, timeout: MAX_IDLE_MS });
    this.secure = new https.Agent({ ...settings.tls, keepAlive: true, timeout: MAX_IDLE_MS });
  }

  async send(topic: string, body: string): Promise<PublishOutcome> {
    let mayHaveLeft = false;
    let wasStale = false;
    let timer: NodeJS.Timeout | undefined;
    try {
      const request = this.request(topic, body);
      timer = setTimeout(() => request.destroy(new PublishError('timeout')), this.settings.timeoutMs);
      request.on('socket', (socket: Socket) => {
        if (request.reusedSocket) {
          wasStale = !socket.writable;
          mayHaveLeft = socket.writable;
        } else {
          socket.once(socket instanceof tls.TLSSocket ? 'secureConnect' : 'connect', () => {
            mayHaveLeft = true;
          });
        }
      });
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('response', resolve).on('error', reject);
        request.on('close', () => reject(new PublishError('connection lost'))).end(body);
      });
      // The status is the target's word, whatever becomes of the rest of the reply.
      const outcome = outcomeOf(response.statusCode ?? 0);
      const reply = await readReply(response);
      return outcome.fate === 'accepted' && this.settings.wantsReply ? { ...outcome, reply } : outcome;
    } catch (error) {
      if (wasStale) return this.send(topic, body);
      return { fate: mayHaveLeft ? 'unknown' : 'refused', cause: causeOf(error) };
    } finally {
      clearTimeout(timer);
    }
  }

  /** Times a TCP handshake. Any request, even an OPTIONS, could be taken for a publish by a simple handler. */
  async roundTripMs(): Promise<number> {
    const url = this.settings.url(topicsToOpen(this.settings)[0]!);
    let socket: Socket | undefined;
    const timer = setTimeout(() => socket?.destroy(new PublishError('timeout')), this.settings.timeoutMs);
    try {
      const { protocol, hostname, port } = urlToHttpOptions(new URL(url));
      if (protocol !== 'http:' && protocol !== 'https:') throw new PublishError('not an HTTP URL');
      const isSecure = protocol === 'https:';
      const address = { host: hostname ?? '', port: Number(port ?? (isSecure ? 443 : 80)) };
      const servername = net.isIP(address.host) ? undefined : address.host;
      let startMs = performance.now();
      let elapsedMs = 0;
      socket = isSecure
        ? tls.connect({ ...address, ...this.settings.tls, servername: this.settings.tls?.servername ?? servername })
        : net.connect(address);
      socket.on('lookup', () => {
        startMs = performance.now();
      });
      socket.on('connect', () => {
        elapsedMs = performance.now() - startMs;
      });
      // Waiting for TLS as well finds a bad certificate before the load starts.
      await once(socket, isSecure ? 'secureConnect' : 'connect');
      return elapsedMs;
    } catch (error) {
      throw unreachable(url, error);
    } finally {
      clearTimeout(timer);
      socket?.destroy();
    }
  }

  async close(): Promise<void> {
    this.plain.destroy();
    this.secure.destroy();
  }

  private request(topic: string, body: string): ClientRequest {
    const url = new URL(this.settings.url(topic));
    const isSecure = url.protocol === 'https:';
    return (isSecure ? https : http).request(url, {
      method: this.settings.method,
      agent: isSecure ? this.secure : this.plain,
      // Of two names that differ only in case, the later one is sent.
      headers: {
        'content-type': 'application/json',
        ...this.settings.headers(topic),
        'content-length': Buffer.byteLength(body),
      },
    });
  }
}

export async function openHttpPublisher(settings: PublisherSettings): Promise<Publisher> {
  const publisher = new HttpPublisher(settings);
  await publisher.roundTripMs();
  return publisher;
}
