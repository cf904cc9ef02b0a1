import type { ProtocolFactory } from '../../contract/protocol.ts';
import type { ProtocolDefinition } from './definition.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { HTTP_SCHEMES, WEBSOCKET_SCHEMES } from './schemes.ts';
import { SocketIoClient, type SocketIoOptions } from './socket-io-client.ts';
import { PollingTransport } from './socket-io-polling.ts';
import { engineUrl } from './socket-io-wire.ts';

const onWebSocket = overWebSocket<SocketIoOptions>((host) => new SocketIoClient(host), { handshakeUrl: engineUrl });

/** As in the standard client, a connection begins on the first of `transports`. */
export const socketIo: ProtocolFactory<SocketIoOptions> = (host) =>
  host.settings.transports[0] === 'polling' ? new PollingTransport(host) : onWebSocket(host);

export const definition: ProtocolDefinition<SocketIoOptions> = {
  create: socketIo,
  schemes: { ...HTTP_SCHEMES, ...WEBSOCKET_SCHEMES },
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'unsubscribe', 'ping', 'resume', 'event'],
  options: ({ z }) => ({
    transports: z
      .array(z.enum(['polling', 'websocket']))
      .min(1)
      .default(['websocket'])
      .describe("Socket.IO's transports. [polling, websocket] begins by polling and then upgrades."),
    acks: z.boolean().default(true).describe('Whether each Socket.IO emit asks for an acknowledgement. Default true.'),
    allArguments: z
      .boolean()
      .default(false)
      .describe("Read all of a Socket.IO event's arguments, as args.0, args.1 and so on."),
  }),
  sends: {
    hasAcks: true,
    problem: (text) =>
      /^(\s*\[\s*"|$)/.test(text)
        ? undefined
        : `on socket.io is an event's name and arguments as a quoted JSON array, such as '["chat", {"text": "hi"}]'`,
  },
  starter: {
    url: 'http://127.0.0.1:3000',
    lines: [
      `# auth: { token: "\${TOKEN}" }`,
      '# subscribe: [join, "{{topic}}"] # emitted on each connection',
      '# transports: [polling, websocket] # begin by polling and then upgrade, as browsers do by default',
      '# event: update # read only the events of this name',
    ],
  },
};
