import type { OwnPublish, OwnScenario } from '../scenario.ts';
import type { ProtocolName } from '../target-schema.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { schemeOf, urlProblems } from './requests.ts';

interface Dialect {
  readonly schemes: readonly string[];
  /** Of the keys that only some protocols read, those that this one does. */
  readonly keys: readonly string[];
  /** Those that it reads only on a ws:// or wss:// URL. */
  readonly webSocketKeys?: readonly string[];
}

const TARGETS: Record<ProtocolName, Dialect> = {
  websocket: { schemes: ['ws', 'wss'], keys: ['headers', 'subprotocols', 'compress', 'subscribe', 'ping'] },
  sse: { schemes: ['http', 'https'], keys: ['headers', 'resume'] },
  'socket.io': {
    schemes: ['http', 'https', 'ws', 'wss'],
    keys: ['headers', 'compress', 'auth', 'subscribe', 'ping', 'resume', 'event'],
  },
  nats: { schemes: ['nats', 'tls', 'ws', 'wss'], keys: ['auth', 'subscribe'], webSocketKeys: ['headers', 'compress'] },
  mqtt: {
    schemes: ['mqtt', 'mqtts', 'ws', 'wss'],
    keys: ['auth', 'subscribe', 'qos'],
    webSocketKeys: ['headers', 'compress'],
  },
};

const PUBLISHERS: Record<NonNullable<OwnPublish['protocol']>, Dialect> = {
  http: { schemes: ['http', 'https'], keys: ['method', 'headers', 'ack'] },
  websocket: { schemes: TARGETS.websocket.schemes, keys: ['headers', 'ack'] },
  nats: { schemes: TARGETS.nats.schemes, keys: ['auth', 'subject', 'ack'] },
  mqtt: { schemes: TARGETS.mqtt.schemes, keys: ['auth', 'subject'] },
};

const SECURE_SCHEMES = ['https', 'wss', 'tls', 'mqtts'];

/** The protocol that a publisher speaks: the one it names, or the first whose scheme its URL has. */
export function publisherProtocol(publish: OwnPublish): OwnPublish['protocol'] {
  const names = Object.keys(PUBLISHERS) as (keyof typeof PUBLISHERS)[];
  return publish.protocol ?? names.find((name) => PUBLISHERS[name].schemes.includes(schemeOf(publish.url)));
}

export function* protocolProblems(scenario: OwnScenario, isWritten: (path: KeyPath) => boolean): Generator<Problem> {
  const { target, publish } = scenario;

  function* ignored(part: string, name: string, urls: string[], all: Record<string, Dialect>): Generator<Problem> {
    const { keys = [], webSocketKeys = [] } = all[name] ?? {};
    const overWebSocket = urls.some((url) => ['ws', 'wss', ''].includes(schemeOf(url)));
    for (const key of new Set(Object.values(all).flatMap((dialect) => dialect.keys))) {
      if (!isWritten([part, key]) || keys.includes(key)) continue;
      if (!webSocketKeys.includes(key)) {
        const readers = Object.keys(all).filter((other) => all[other]?.keys.includes(key));
        yield problemAt([part, key], `${name} would ignore it: it is for ${readers.join(', ')}`);
      } else if (!overWebSocket) yield problemAt([part, key], `${name} reads it only on a ws:// or wss:// URL`);
    }
  }

  const named = typeof target.protocol === 'string' ? target.protocol : undefined;
  yield* urlProblems(['target', 'url'], target.url, named && TARGETS[named].schemes, named);
  if (named) yield* ignored('target', named, target.url, TARGETS);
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
      yield problemAt([part, 'tls'], `would be ignored, as no URL is one of ${SECURE_SCHEMES.join('://, ')}://`);
    if ((tls.cert === undefined) !== (tls.key === undefined))
      yield problemAt([part, 'tls'], 'a client certificate needs both cert and key');
  }
}
