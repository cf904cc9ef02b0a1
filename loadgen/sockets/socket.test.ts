import { randomBytes } from 'node:crypto';
import dns from 'node:dns';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../protocols/host.fixture.ts';
import { claimPort, listen } from '../protocols/servers.fixture.ts';
import { Tally } from '../tally/tally.ts';
import { Dialer } from './dialer.ts';
import { LAYERS, makeAuthority, makeLayer, open } from './layers.fixture.ts';

const pem = makeAuthority();
const schemes = { tcp: { port: 0, tls: 'never' }, tls: { port: 0, tls: 'atOnce' } };
const quiet = (socket) => socket.on('error', () => {});
const echo = (socket) => quiet(socket).pipe(socket);

describe.each(LAYERS)('the %s layer', (name) => {
  function client(material = { ca: pem.ca }, tally = new Tally()) {
    const dialer = new Dialer(makeLayer(name, material, tally), { tls: material, schemes });
    return (url, options) => open((listener) => dialer.dial(new URL(url), 0, listener, options));
  }
  const serve = async (scheme, onSocket, options = pem.good) =>
    `${scheme}://${await listen(scheme === 'tls' ? tls.createServer(options, onSocket) : net.createServer(onSocket))}`;
  async function outcomeOf(seen) {
    await until(() => expect(seen.isConnected || seen.cause).toBeTruthy());
    return seen.isConnected ? 'secure' : seen.cause;
  }

  describe.each(['tcp', 'tls'])('over %s', (scheme) => {
    test('carries more than the kernel holds, in order, beginning with what was written early', async () => {
      const seen = client()(await serve(scheme, echo));
      const parts = [Buffer.from('early'), randomBytes(12_000_000), Buffer.from('é')];
      seen.socket.write('early');
      await outcomeOf(seen);
      seen.socket.write(parts[1]);
      seen.socket.write('é');
      await until(() => expect(seen.chunks.reduce((sum, { length }) => sum + length, 0)).toBe(12_000_007));
      expect(seen.bytes().equals(Buffer.concat(parts))).toBe(true);
    });

    test('gives the last bytes before it tells of the end', async () => {
      const seen = client()(await serve(scheme, (socket) => quiet(socket).end('bye')));
      await until(() => expect(seen.cause).toBe('connection ended'));
      expect(String(seen.bytes())).toBe('bye');
    });

    test('reads nothing while it is paused, and then all of it in pieces no larger than it was told', async () => {
      let peer: net.Socket;
      const url = await serve(scheme, (socket) => (peer = quiet(socket)));
      const dial = client();
      const seen = dial(url, { readBytes: 100 });
      await until(() => expect(seen.isConnected && peer).toBeTruthy());
      seen.socket.setPaused(true);
      await new Promise((written) => peer.write('x'.repeat(20_000), written));
      await outcomeOf(dial(await serve(scheme, echo)));
      expect(seen.chunks).toEqual([]);
      seen.socket.setPaused(false);
      await until(() => expect(seen.bytes().length).toBe(20_000));
      if (scheme === 'tcp') expect(Math.max(...seen.chunks.map(({ length }) => length))).toBe(100);
    });

    test('names a refused connection', async () => {
      expect(await outcomeOf(client()(`${scheme}://127.0.0.1:${await claimPort()}`))).toBe('ECONNREFUSED');
    });

    test.runIf(process.platform === 'linux')('leaves no descriptor open, whichever side closes', async () => {
      const url = await serve(scheme, (socket) => quiet(socket).once('data', () => socket.destroy()));
      const dial = client();
      const before = readdirSync('/proc/self/fd').length;
      const all = Array.from({ length: 60 }, () => dial(url));
      for (const { socket } of all.splice(0, 20)) socket.destroy();
      await Promise.all(all.map(outcomeOf));
      for (const { socket } of all.splice(0, 20)) socket.destroy();
      for (const { socket } of all) socket.write('go');
      await until(() => expect(readdirSync('/proc/self/fd').length).toBeLessThanOrEqual(before));
    });
  });

  test('names a reset', async () => {
    const seen = client()(await serve('tcp', (socket) => socket.once('data', () => socket.resetAndDestroy())));
    seen.socket.write('go');
    await until(() => expect(seen.cause).toBe('ECONNRESET'));
  });

  test('connects from the address that it is given', async () => {
    const seen = client()(await serve('tcp', (socket) => socket.end(socket.remoteAddress)), { from: '127.0.0.7' });
    await until(() => expect(String(seen.bytes())).toBe('127.0.0.7'));
  });

  function resolveTo(...addresses) {
    const found = addresses.map((address) => ({ address, family: net.isIP(address) }));
    const lookup = vi.spyOn(dns.promises, 'lookup').mockResolvedValue(found);
    onTestFinished(() => lookup.mockRestore());
  }

  test("takes a name's addresses in turn, and does not hide one that is dead", async () => {
    const { port } = new URL(await serve('tcp', echo));
    resolveTo('127.0.0.1', '127.0.0.2', '::1');
    const dial = client();
    const outcomes = await Promise.all([1, 2, 3, 4].map(() => outcomeOf(dial(`tcp://nodes.test:${port}`))));
    expect(outcomes.sort()).toEqual(['ECONNREFUSED', 'ECONNREFUSED', 'secure', 'secure']);
  });

  test('reaches a server that listens on IPv6 alone', async ({ skip }) => {
    const server = net.createServer(echo).listen(0, '::1');
    await once(server, 'listening').catch(() => skip());
    onTestFinished(() => void server.close());
    resolveTo('::1', '127.0.0.1');
    const seen = client()(`tcp://both.test:${server.address().port}`);
    seen.socket.write('early');
    await until(() => expect(String(seen.bytes())).toBe('early'));
  });

  test.each([
    ['for its address', pem.good, {}, 'secure'],
    ['for a wildcard name', pem.good, { servername: 'live.scores.test.' }, 'secure'],
    ['for another name', pem.good, { servername: 'a.live.scores.test' }, 'ERR_TLS_CERT_ALTNAME_INVALID'],
    ['for another address', pem.good, { servername: '127.0.0.9' }, 'ERR_TLS_CERT_ALTNAME_INVALID'],
    ['that has expired', pem.expired, {}, 'CERT_HAS_EXPIRED'],
    ['that is self-signed', pem.selfSigned, {}, 'DEPTH_ZERO_SELF_SIGNED_CERT'],
    ['that is self-signed and trusted', pem.selfSigned, { ca: pem.otherCa + pem.selfSigned.cert }, 'secure'],
    ['of another authority', pem.good, { ca: pem.otherCa }, 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY'],
    ['of an authority that Node does not trust', pem.good, { ca: undefined }, 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY'],
    ['with no intermediate', pem.alone, {}, 'UNABLE_TO_VERIFY_LEAF_SIGNATURE'],
    ['signed by a leaf', { ...pem.forged, cert: pem.forged.cert + pem.forged.issuers }, {}, 'INVALID_PURPOSE'],
    ['over TLS 1.2', { ...pem.good, maxVersion: 'TLSv1.2' }, {}, 'secure'],
  ])('judges a certificate %s, and sends a refused server nothing', async (_kind, server, material, expected) => {
    let heard = '';
    const url = await serve('tls', (socket) => quiet(socket).on('data', (data) => (heard += data)), server);
    const dial = client({ ca: pem.ca, ...material });
    // The second connection meets whatever the first left behind.
    for (const _ of [1, 2]) {
      const seen = dial(url);
      seen.socket.write('secret');
      expect(await outcomeOf(seen)).toBe(expected);
    }
    await until(() => expect(heard).toBe(expected === 'secure' ? 'secretsecret' : ''));
  });

  test('a verified chain vouches for no other chain or name', async () => {
    const dial = client();
    const url = await serve('tls', echo);
    expect(await outcomeOf(dial(url))).toBe('secure');
    expect(await outcomeOf(dial(await serve('tls', echo, pem.alone)))).toBe('UNABLE_TO_VERIFY_LEAF_SIGNATURE');
    const renamed = dial(url.replace('127.0.0.1', 'other.test'), { address: '127.0.0.1' });
    expect(await outcomeOf(renamed)).toBe('ERR_TLS_CERT_ALTNAME_INVALID');
  });

  test('offers the key shares of a browser', async () => {
    let hello = Buffer.alloc(0);
    const url = await serve('tcp', (socket) =>
      quiet(socket).on('data', (data) => (hello = Buffer.concat([hello, data]))),
    );
    client()(url.replace('tcp', 'tls'));
    // A share is its group and its length: 32 bytes for X25519, and 1,216 for its hybrid with ML-KEM.
    const shares = /^3\.[0-4]\./.test(process.versions.openssl) ? ['001d0020'] : ['11ec04c0', '001d0020'];
    await until(() => expect(shares.filter((share) => !hello.includes(share, 0, 'hex'))).toEqual([]));
  });

  test('sends its name and its certificate', async () => {
    const greet = (socket) => quiet(socket).end(`${socket.servername} ${socket.getPeerCertificate().subject.CN}`);
    const url = await serve('tls', greet, { ...pem.good, ca: pem.ca, requestCert: true });
    const seen = client({ ca: pem.ca, ...pem.client, servername: 'localhost' })(url);
    await until(() => expect(String(seen.bytes())).toBe('localhost client'));
    const anonymous = client()(url);
    await until(() => expect(anonymous.cause).toBe('ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED'));
  });

  test.each([
    [
      'does not speak TLS',
      (socket) => quiet(socket).write('HTTP/1.1 400 Bad Request\r\n\r\n'),
      'ERR_SSL_WRONG_VERSION_NUMBER',
    ],
    ['hangs up in the handshake', (socket) => quiet(socket).once('data', () => socket.end()), 'ECONNRESET'],
  ])('names a server that %s, and still reaches the next', async (_kind, onSocket, cause) => {
    const dial = client();
    expect(await outcomeOf(dial((await serve('tcp', onSocket)).replace('tcp', 'tls')))).toBe(cause);
    expect(await outcomeOf(dial(await serve('tls', echo)))).toBe('secure');
  });

  test.each(['TLSv1.2', 'TLSv1.3'])('resumes a %s session, and counts each kind of handshake', async (maxVersion) => {
    const tally = new Tally();
    const dial = client({ ca: pem.ca }, tally);
    const url = await serve('tls', (socket) => quiet(socket).end(`${socket.isSessionReused()}`), {
      ...pem.good,
      maxVersion,
    });
    const said = [];
    let session: Buffer | undefined;
    for (const resumes of [false, true, true, false]) {
      const seen = dial(url, { session: resumes ? session : undefined });
      await until(() => expect(seen.cause).toBeDefined());
      session = seen.session ?? session;
      said.push(String(seen.bytes()));
    }
    expect(said).toEqual(['false', 'true', 'true', 'false']);
    const total = (cells, counter) => cells.reduce((sum, { counts }) => sum + (counts[counter] ?? 0), 0);
    const cells = tally.take();
    expect([total(cells, 'tls:full'), total(cells, 'tls:resumed')]).toEqual([2, 2]);
  });
});
