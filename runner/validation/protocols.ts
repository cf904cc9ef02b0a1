import { suggestName } from '../../contract/nearest-name.ts';
import { planSteps } from '../../contract/steps.ts';
import { ALL_SCHEMES, optionKeysOf, PROTOCOL_NAMES, PROTOCOLS } from '../../loadgen/protocols/catalog.ts';
import type { Definition, ProtocolDefinition } from '../../loadgen/protocols/definition.ts';
import { type Schemes, schemeOf } from '../../loadgen/protocols/schemes.ts';
import { isWebSocketUrl } from '../../loadgen/protocols/tcp-or-websocket.ts';
import type { PublisherDefinition } from '../../loadgen/publishers/publisher.ts';
import { PUBLISHER_NAMES, PUBLISHERS, type PublisherName } from '../../loadgen/publishers/table.ts';
import type { OwnPublish, OwnScenario, OwnTarget } from '../targets/own-scenario.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { urlProblems } from './requests.ts';

type IsWritten = (path: KeyPath) => boolean;

const PUBLISHER_SCHEMES: Schemes = Object.assign({}, ...Object.values(PUBLISHERS).map(({ schemes }) => schemes));

/** Undefined for a scenario's own protocol, and for a name that could not be read. */
export function protocolOf({ protocol }: OwnTarget): ProtocolDefinition | undefined {
  return typeof protocol === 'string' ? PROTOCOLS[protocol] : undefined;
}

/** The protocol that a publisher speaks: the one it names, or the first whose scheme its URL has. */
export function publisherProtocol({ protocol, url = '', send }: OwnPublish): PublisherName | undefined {
  if (send) return undefined;
  const fits = (name: PublisherName): boolean =>
    protocol === undefined ? Object.hasOwn(PUBLISHERS[name].schemes, schemeOf(url)) : name === protocol;
  return PUBLISHER_NAMES.find(fits);
}

export function publisherOf(publish: OwnPublish): PublisherDefinition | undefined {
  const name = publisherProtocol(publish);
  return name && PUBLISHERS[name];
}

/** What is wrong with a write that a viewer sends on its socket, if anything. */
export function sendProblem(target: OwnTarget, text: string): string | undefined {
  const definition = protocolOf(target);
  if (!definition || definition.sends) return definition?.sends?.problem?.(text);
  const senders = new Intl.ListFormat('en').format(PROTOCOL_NAMES.filter((name) => PROTOCOLS[name]?.sends));
  return `works on ${senders}, and not on ${target.protocol}: give a url to write by HTTP`;
}

/** Holds one section of a scenario to the definition of the protocol or publisher that it names. */
function* sectionProblems<Section extends { url: string | string[]; auth: OwnTarget['auth'] }>(
  [part, section]: ['target' | 'publish', Section],
  [name, all]: [string, Readonly<Record<string, Definition<Section, unknown, unknown>>>],
  isWritten: IsWritten,
): Generator<Problem> {
  const definition = all[name];
  if (!definition) return;
  const { schemes, webSocketKeys, authKeys } = definition;
  yield* urlProblems([part, 'url'], section.url, Object.keys(schemes), name);

  const keysRead = Object.entries(all).flatMap(([reader, other]) =>
    [...other.keys, ...Object.keys(optionKeysOf(other))].map((key) => ({ reader, key })),
  );
  const urls = [section.url].flat();
  for (const key of new Set(keysRead.map((read) => read.key))) {
    const readers = keysRead.filter((read) => read.key === key).map(({ reader }) => reader);
    if (!isWritten([part, key]) || readers.includes(name)) continue;
    if (!webSocketKeys?.includes(key))
      yield problemAt([part, key], `${name} would ignore it: it is for ${readers.join(', ')}`);
    else if (!urls.some((url) => isWebSocketUrl(url) || url === ''))
      yield problemAt([part, key], `${name} reads it only on a ws:// or wss:// URL`);
  }
  for (const key of Object.keys(section.auth))
    if (authKeys && !authKeys.includes(key))
      yield problemAt([part, 'auth', key], `${name} would ignore it: ${suggestName(key, authKeys)}`);
  if (webSocketKeys && new Set(urls.map(isWebSocketUrl)).size > 1)
    yield problemAt([part, 'url'], `${name} needs its URLs to be all TCP or all WebSocket`);
  for (const [key, message] of definition.problems?.(section) ?? []) yield problemAt(`${part}.${key}`, message);
}

function* publisherProblems(publish: OwnPublish, isWritten: IsWritten): Generator<Problem> {
  const { url, send, accepted } = publish;
  const name = publisherProtocol(publish);
  if (accepted && Object.keys(accepted.where).length === 0)
    yield problemAt('publish.accepted.where', 'needs a path and its value, such as { ok: true }');
  if (send) {
    const options = Object.keys(optionKeysOf(...Object.values(PUBLISHERS)));
    for (const key of ['url', 'protocol', 'method', 'headers', 'auth', 'subject', ...options])
      if (isWritten(['publish', key]))
        yield problemAt(['publish', key], 'would be ignored, as publish.send does the sending');
  } else if (url === undefined)
    yield problemAt('publish.url', 'is required, unless a TypeScript scenario gives publish.send');
  else if (name) yield* sectionProblems(['publish', { ...publish, url }], [name, PUBLISHERS], isWritten);
  else yield* urlProblems(['publish', 'url'], url, Object.keys(PUBLISHER_SCHEMES));
}

/** Empty text stands in for a URL that could not be read, and which may have been a secure one. */
function mayUseTls(url: string): boolean {
  const scheme = schemeOf(url);
  return scheme === '' || ((ALL_SCHEMES[scheme] ?? PUBLISHER_SCHEMES[scheme])?.tls ?? 'never') !== 'never';
}

export function* protocolProblems(scenario: OwnScenario, isWritten: IsWritten): Generator<Problem> {
  const { target, publish } = scenario;
  if (typeof target.protocol !== 'string') yield* urlProblems(['target', 'url'], target.url);
  else yield* sectionProblems(['target', target], [target.protocol, PROTOCOLS], isWritten);
  if (target.snapshot) yield* urlProblems(['target', 'snapshot', 'url'], target.snapshot.url, ['http', 'https']);

  if (publish) yield* publisherProblems(publish, isWritten);

  const publishUrls = publish?.url === undefined ? [] : [publish.url];
  const urlsByPart = {
    target: [
      ...target.url,
      ...planSteps(target.steps).flatMap(({ http }) => http?.url ?? []),
      ...(target.snapshot?.url ?? []),
      ...(publish?.tls ? [] : publishUrls),
    ],
    publish: publishUrls,
  };
  for (const part of ['target', 'publish'] as const) {
    const tls = scenario[part]?.tls;
    if (!tls) continue;
    if (!urlsByPart[part].some(mayUseTls))
      yield problemAt([part, 'tls'], 'would be ignored, as no URL is a secure one such as wss:// or https://');
    if ((tls.cert === undefined) !== (tls.key === undefined))
      yield problemAt([part, 'tls'], 'a client certificate needs both cert and key');
  }
}
