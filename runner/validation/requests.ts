import type { HttpCall } from '../../contract/fault-schema.ts';
import { formatBytes } from '../../contract/format.ts';
import { schemeOf } from '../../loadgen/protocols/schemes.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { LIMITS } from './limits.ts';
import { type KeyPath, type Problem, problemAt, textsIn } from './problem.ts';

const HTTP_TOKEN = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/;

/** Any scheme will do when `schemes` is left out. No message quotes the URL, which may hold credentials. */
export function* urlProblems(
  urlPath: KeyPath,
  urls: string | string[],
  schemes?: readonly string[],
  protocol?: string,
): Generator<Problem> {
  for (const [path, url] of textsIn(urls, urlPath)) {
    const scheme = schemeOf(url);
    if (schemes && !schemes.includes(scheme))
      yield problemAt(path, `must start with ${schemes.join(':// or ')}://${protocol ? ` for ${protocol}` : ''}`);
    else if (!scheme) yield problemAt(path, 'needs a scheme, such as tcp:// or tls://');
    else if (/[\r\n]/.test(url) || !URL.parse(url.replace(/\{\{[^{}]+\}\}/g, '1'))?.host)
      yield problemAt(path, 'is not a valid URL: check its host and port');
  }
}

function* headerProblems(owner: KeyPath, headers: Record<string, string> = {}): Generator<Problem> {
  const seen = new Set<string>();
  let bytes = 0;
  for (const [name, value] of Object.entries(headers)) {
    const path = [...owner, 'headers', name];
    if (!HTTP_TOKEN.test(name)) yield problemAt(path, 'a header name holds no spaces, colons or line breaks');
    if (/[\r\n\0]/.test(value)) yield problemAt(path, 'a header value holds no line breaks');
    if (seen.has(name.toLowerCase())) yield problemAt(path, 'is given twice: header names ignore case');
    seen.add(name.toLowerCase());
    bytes += Buffer.byteLength(`${name}: ${value}\r\n`);
  }
  if (bytes > LIMITS.headerBytes)
    yield problemAt([...owner, 'headers'], `the limit is ${formatBytes(LIMITS.headerBytes)} in all`);
}

export function* callProblems(path: KeyPath, call: Pick<HttpCall, 'method' | 'headers'>): Generator<Problem> {
  if (!HTTP_TOKEN.test(call.method)) yield problemAt([...path, 'method'], 'is not an HTTP method, such as POST');
  yield* headerProblems(path, call.headers);
}

/** The parts of the user's own target and publisher that go into an HTTP request as they stand. */
export function* ownRequestProblems(scenario: OwnScenario): Generator<Problem> {
  yield* headerProblems(['target'], scenario.target.headers);
  yield* headerProblems(['target', 'snapshot'], scenario.target.snapshot?.headers);
  if (scenario.publish) yield* callProblems(['publish'], scenario.publish);
  for (const [path, name] of textsIn(scenario.target.subprotocols, ['target', 'subprotocols']))
    if (/[\s,]/.test(name)) yield problemAt(path, 'a subprotocol holds no spaces, commas or line breaks');
}
