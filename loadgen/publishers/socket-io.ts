import type { WebSocket } from 'ws';
import { HTTP_SCHEMES, WEBSOCKET_SCHEMES } from '../protocols/schemes.ts';
import { answerIn, engineUrl, namespacePrefix, textOf, VERSION_2 } from '../protocols/socket-io-wire.ts';
import { parseJson } from '../reading/fields.ts';
import { PublishError } from './cause.ts';
import { openConnectedPublisher } from './connected-publisher.ts';
import { MAX_REPLY_BYTES, type PublisherDefinition, type PublisherSettings, type PublishOutcome } from './publisher.ts';
import type { Connection } from './standing-connection.ts';
import { connectWebSocket } from './websocket.ts';

export interface EmitOptions {
  emit: string[];
  acks: boolean;
}

/** A Socket.IO packet's type, its ack id and its JSON. */
const PACKET = /^4(\d)(?:\d+-)?(?:\/[^,]*,)?(\d*)(.*)$/s;

async function connect(
  url: URL,
  headers: Record<string, string>,
  settings: PublisherSettings & EmitOptions,
): Promise<Connection> {
  const prefix = namespacePrefix(url);
  const waiting = new Map<number, (outcome: PublishOutcome) => void>();
  let lastId = 0;
  let socket!: WebSocket;
  /** Takes the cause if the server does not let us in. */
  let settle!: (cause?: string) => void;
  const admission = new Promise<string | undefined>((resolve) => {
    settle = resolve;
  });

  function read(data: Buffer, isBinary: boolean): void {
    const text = isBinary ? '' : data.toString();
    const [, type, id = '', json = ''] = PACKET.exec(text) ?? [];
    if (text === '2') socket.send('3');
    else if (text.startsWith('0')) socket.send(`40${prefix}${JSON.stringify(settings.auth)}`);
    else if (type === '0') settle(json === '' ? VERSION_2 : undefined);
    else if (type === '4') settle('connect refused');
    else if (type === '1') socket.terminate();
    else if (id !== '' && (type === '2' || type === '5')) socket.send(`43${prefix}${id}[]`);
    else if (id !== '') {
      const reply = data.length > MAX_REPLY_BYTES ? undefined : textOf(answerIn(json));
      waiting.get(Number(id))?.({ fate: 'accepted', reply });
    }
  }

  const carrier = await connectWebSocket(engineUrl(url), headers, { ...settings, wantsReply: false }, (made) => {
    socket = made.on('message', read).once('close', () => settle('connection lost'));
  });
  const timer = setTimeout(settle, settings.timeoutMs, 'timeout');
  const cause = await admission;
  clearTimeout(timer);
  if (cause !== undefined) {
    carrier.end();
    throw new PublishError(cause);
  }

  return {
    ended: carrier.ended,
    ping: () => carrier.ping(),
    end: () => carrier.end(),
    send(topic, body) {
      const id = ++lastId;
      const leading = settings.emit.map((text) => JSON.stringify(text.replaceAll('{{topic}}', () => topic)));
      const json = `[${leading},${parseJson(body) === undefined ? JSON.stringify(body) : body}]`;
      const packet = `42${prefix}${settings.acks || settings.wantsReply ? id : ''}${json}`;
      if (!settings.wantsReply || socket.readyState !== socket.OPEN) return carrier.send(topic, packet);
      socket.send(packet);
      setTimeout(() => waiting.delete(id), settings.timeoutMs).unref();
      return new Promise((resolve) => waiting.set(id, resolve));
    },
  };
}

export const socketIoPublisher: PublisherDefinition<EmitOptions, { emit?: string | string[]; acks?: boolean }> = {
  schemes: { ...HTTP_SCHEMES, ...WEBSOCKET_SCHEMES },
  keys: ['headers', 'auth', 'ack', 'accepted'],
  options: ({ z }) => ({
    emit: z
      .union([z.string().transform((name) => [name]), z.array(z.string()).min(1)])
      .default(['message'])
      .describe("The Socket.IO event's name, or a list of the name and the arguments that come before the body."),
    acks: z.boolean().default(true).describe('Whether each Socket.IO emit asks for an acknowledgement. Default true.'),
  }),
  open: (settings) => openConnectedPublisher(settings, (url, headers) => connect(url, headers, settings)),
};
