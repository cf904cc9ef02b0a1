import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { type CallOptions, call } from '../http/call.ts';
import { isSuccess, mayHaveBeenApplied } from '../http/status.ts';
import { HTTP_SCHEMES } from '../protocols/schemes.ts';
import { PublishError, unreachable } from './cause.ts';
import {
  MAX_REPLY_BYTES,
  type Publisher,
  type PublisherDefinition,
  type PublisherSettings,
  type PublishOutcome,
  topicsToOpen,
} from './publisher.ts';

/**
 * A request that crosses with the server's closing of an idle connection may or may not have been read, and to send
 * it again could publish it twice. So we close first: common servers wait 2 s or more.
 */
const MAX_IDLE_MS = 1500;

class HttpPublisher implements Publisher {
  readonly serial = true;
  private readonly settings: PublisherSettings;
  private readonly agents: NonNullable<CallOptions['agents']>;

  constructor(settings: PublisherSettings) {
    const keeping = { keepAlive: true, timeout: MAX_IDLE_MS };
    this.settings = settings;
    this.agents = { plain: new http.Agent(keeping), secure: new https.Agent({ ...settings.tls, ...keeping }) };
  }

  async send(topic: string, body: string): Promise<PublishOutcome> {
    const { settings, agents } = this;
    const { method, timeoutMs, wantsReply } = settings;
    const headers = { 'content-type': 'application/json', ...settings.headers(topic) };
    const reply = await call(settings.url(topic), {
      method,
      headers,
      body,
      agents,
      timeoutMs,
      maxBytes: MAX_REPLY_BYTES,
    });
    const { status, failure } = reply;
    if (status === 0) return { fate: reply.mayHaveLeft ? 'unknown' : 'refused', cause: failure! };
    // The status decides the fate, even if the rest of the reply is lost.
    if (!isSuccess(status))
      return { fate: mayHaveBeenApplied(status) ? 'unknown' : 'refused', cause: `HTTP ${status}` };
    return wantsReply && failure === undefined
      ? { fate: 'accepted', reply: reply.body.toString() }
      : { fate: 'accepted' };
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
    this.agents.plain.destroy();
    this.agents.secure.destroy();
  }
}

export const httpPublisher: PublisherDefinition = {
  schemes: HTTP_SCHEMES,
  keys: ['method', 'headers', 'ack'],
  async open(settings) {
    const publisher = new HttpPublisher(settings);
    await publisher.roundTripMs();
    return publisher;
  },
};
