import { suggestName } from '../../contract/nearest-name.ts';
import type { OwnPublish, OwnScenario } from '../../contract/scenario.ts';
import type { ProtocolName } from '../../contract/target-schema.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { schemeOf, urlProblems } from './requests.ts';

interface Dialect {
  readonly schemes: readonly string[];
  /** Of the keys that only some protocols read, those that this one does. */
  readonly keys: readonly string[];
  /** Those that it reads only on a ws:// or wss:// URL. */
  readonly webSocketKeys?: readonly string[];
}

const HANDSHAKE = ['headers', 'subprotocols', 'compress'];
const LOGIN = ['user', 'username', 'pass', 'password'];

const TARGETS: Record<ProtocolName, Dialect> = {
  websocket: { schemes: ['ws', 'wss'], keys: [...HANDSHAKE, 'subscribe', 'unsubscribe', 'ping'] },
  sse: { schemes: ['http', 'https'], keys: ['headers', 'resume', 'event'] },
  'socket.io': {
    schemes: ['http', 'https', 'ws', 'wss'],
    keys: [...HANDSHAKE, 'auth', 'subscribe', 'unsubscribe', 'ping', 'resume', 'event'],
  },
  nats: { schemes: ['nats', 'tls', 'ws', 'wss'], keys: ['auth', 'subscribe'], webSocketKeys: HANDSHAKE },
  mqtt: { schemes: ['mqtt', 'mqtts', 'ws', 'wss'], keys: ['auth', 'subscribe', 'qos'], webSocketKeys: HANDSHAKE },
};

const PUBLISHERS: Record<NonNullable<OwnPublish['protocol']>, Dialect> = {
  http: { schemes: ['http', 'https'], keys: ['method', 'headers', 'ack'] },
  websocket: { schemes: TARGETS.websocket.schemes, keys: ['headers', 'ack'] },
  nats: { schemes: TARGETS.nats.schemes, keys: ['auth', 'subject', 'ack'], webSocketKeys: ['headers'] },
  mqtt: { schemes: TARGETS.mqtt.schemes, keys: ['auth', 'subject'], webSocketKeys: ['headers'] },
};

/** Socket.IO's `auth` is a payload, and takes any key. */
const AUTH_KEYS: Record<string, readonly string[]> = { nats: [...LOGIN, 'token'], mqtt: [...LOGIN, 'clientId'] };

/** A NATS server may ask for TLS on a connection that began without it. */
const SECURE_SCHEMES = ['https', 'wss', 'tls', 'mqtts', 'nats'];

const isWebSocket = (url: string): boolean => ['ws', 'wss'].includes(schemeOf(url));

/** The protocol that a publisher speaks: the one it names, or the first whose scheme its URL has. */
export function publisherProtocol(publish: OwnPublish): OwnPublish['protocol'] {
  const names = Object.keys(PUBLISHERS) as (keyof typeof PUBLISHERS)[];
  return publish.protocol ?? names.find((name) => PUBLISHERS[name].schemes.includes(schemeOf(publish.url)));
}

export function* protocolProblems(scenario: OwnScenario, isWritten: (path: KeyPath) => boolean): Generator<Problem> {
  const { target, publish } = scenario;

  function* ignored(
    part: 'target' | 'publish',
    name: string,
    urls: string[],
    all: Record<string, Dialect>,
  ): Generator<Problem> {
    const { keys = [], webSocketKeys = [] } = all[name] ?? {};
    const overWebSocket = urls.some((url) => isWebSocket(url) || url === '');
    for (const key of new Set(Object.values(all).flatMap((dialect) => dialect.keys))) {
      if (!isWritten([part, key]) || keys.includes(key)) continue;
      if (!webSocketKeys.includes(key)) {
        const readers = Object.keys(all).filter((other) => all[other]?.keys.includes(key));
        yield problemAt([part, key], `${name} would ignore it: it is for ${readers.join(', ')}`);
      } else if (!overWebSocket) yield problemAt([part, key], `${name} reads it only on a ws:// or wss:// URL`);
    }
    const authKeys = AUTH_KEYS[name];
    for (const key of Object.keys(scenario[part]?.auth ?? {}))
      if (authKeys && !authKeys.includes(key))
        yield problemAt([part, 'auth', key], `${name} would ignore it: ${suggestName(key, authKeys)}`);
  }

  const named = typeof target.protocol === 'string' ? target.protocol : undefined;
  yield* urlProblems(['target', 'url'], target.url, named && TARGETS[named].schemes, named);
  if (named) yield* ignored('target', named, target.url, TARGETS);
  if (named && TARGETS[named].webSocketKeys && new Set(target.url.map(isWebSocket)).size > 1)
    yield problemAt('target.url', `${named} needs its URLs to be all TCP or all WebSocket`);
  const { clientId } = target.auth;
  if (named === 'mqtt' && clientId !== undefined && !/\{\{(viewer|token)\}\}/.test(clientId))
    yield problemAt('target.auth.clientId', 'needs {{viewer}}, or the broker drops each viewer when the next connects');
  if (target.snapshot) yield* urlProblems(['target', 'snapshot', 'url'], target.snapshot.url, ['http', 'https']);

  if (publish) {
    const protocol = publisherProtocol(publish);
    const anyScheme = [...new Set(Object.values(PUBLISHERS).flatMap((dialect) => dialect.schemes))];
    yield* urlProblems(['publish', 'url'], publish.url, protocol ? PUBLISHERS[protocol].schemes : anyScheme, protocol);
    if (protocol) yield* ignored('publish', protocol, [publish.url], PUBLISHERS);
  }

  const publishUrls = publish ? [publish.url] : [];
  const urlsByPart = {
    target: [...target.url, ...(target.snapshot?.url ?? []), ...(publish?.tls ? [] : publishUrls)],
    publish: publishUrls,
  };
  for (const part of ['target', 'publish'] as const) {
    const tls = scenario[part]?.tls;
    if (!tls) continue;
    if (urlsByPart[part].every((url) => ![...SECURE_SCHEMES, ''].includes(schemeOf(url))))
      yield problemAt([part, 'tls'], 'would be ignored, as no URL is a secure one such as wss:// or https://');
    if ((tls.cert === undefined) !== (tls.key === undefined))
      yield problemAt([part, 'tls'], 'a client certificate needs both cert and key');
  }
}
