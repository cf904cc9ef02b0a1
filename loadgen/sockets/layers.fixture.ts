import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Tally } from '../tally/tally.ts';
import { WorkerClock } from '../worker/worker-clock.ts';
import { PortableLayer } from './portable-layer.ts';

const epoll = process.platform === 'linux' ? await import('./epoll-layer.ts') : undefined;

export const LAYERS = epoll ? ['epoll', 'portable'] : ['portable'];

export function makeLayer(name: string, material = {}, tally = new Tally()) {
  const layer = new (name === 'epoll' ? epoll!.EpollLayer : PortableLayer)(new WorkerClock(tally), material);
  onTestFinished(() => layer.close?.());
  return layer;
}

/** Opens a socket, and keeps all that it is told. */
export function open(dial: (listener: object) => object) {
  const seen = { isConnected: false, chunks: [], cause: undefined, session: undefined };
  const socket = dial({
    connected: () => (seen.isConnected = true),
    read: (_, bytes, length) => seen.chunks.push(Buffer.from(bytes.subarray(0, length))),
    ended: (_, cause) => Object.assign(seen, { cause, session: socket.session() }),
  });
  onTestFinished(() => socket.destroy());
  return Object.assign(seen, { socket, bytes: () => Buffer.concat(seen.chunks) });
}

/** A root, an intermediate, and leaves of several kinds, each as PEM. */
export function makeAuthority() {
  const dir = mkdtempSync(join(tmpdir(), 'grandstand-authority-'));
  const openssl = (command: string) => execFileSync('openssl', command.split(' '), { cwd: dir, stdio: 'pipe' });
  function issue(name: string, issuer: string | undefined, extensions: string, days = 2) {
    writeFileSync(join(dir, 'extensions'), extensions);
    openssl(
      `req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -subj /CN=${name} -out request`,
    );
    const signer = issuer ? `-CA ${issuer}.pem -CAkey ${issuer}.key -CAcreateserial` : `-signkey ${name}.key`;
    openssl(`x509 -req -in request ${signer} -days ${days} -extfile extensions -out ${name}.pem`);
    const [cert, key] = ['pem', 'key'].map((ending) => readFileSync(join(dir, `${name}.${ending}`), 'utf8'));
    return { cert, key };
  }
  const authority = 'basicConstraints=critical,CA:true';
  const names = 'subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:*.scores.test';
  const root = issue('root', undefined, authority);
  const intermediate = issue('intermediate', 'root', authority);
  const chained = ({ cert, key }) => ({ cert: cert + intermediate.cert, key });
  const alone = issue('good', 'intermediate', names);
  const made = {
    ca: root.cert,
    otherCa: issue('other', undefined, authority).cert,
    alone,
    good: chained(alone),
    expired: chained(issue('expired', 'intermediate', names, -1)),
    selfSigned: issue('self', undefined, names),
    forged: { ...issue('forged', 'good', names), issuers: alone.cert + intermediate.cert },
    client: chained(issue('client', 'intermediate', 'extendedKeyUsage=clientAuth')),
  };
  rmSync(dir, { recursive: true });
  return made;
}
