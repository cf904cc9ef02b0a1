import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { makeCertificate } from '../protocols/servers.fixture.ts';
import { connectTls } from './tls-connect.ts';

test.each([
  ['its address', {}, 'secure'],
  ['its name', { servername: 'localhost' }, 'secure'],
  ['another name', { servername: 'scores.test' }, 'ERR_TLS_CERT_ALTNAME_INVALID'],
  ['an authority that is not trusted', { ca: undefined }, 'DEPTH_ZERO_SELF_SIGNED_CERT'],
])("judges a server's certificate by %s just as Node does", async (_by, options, expected) => {
  const { keyFile, certFile } = makeCertificate();
  const cert = readFileSync(certFile);
  const server = tls.createServer({ cert, key: readFileSync(keyFile) }, (socket) => socket.on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  for (const connect of [connectTls, tls.connect]) {
    const socket = connect({ host: '127.0.0.1', port: server.address().port, ca: cert, ...options });
    const outcome = await once(socket, 'secureConnect').then(
      () => 'secure',
      (error) => error.code,
    );
    socket.destroy();
    expect(outcome).toBe(expected);
  }
});
