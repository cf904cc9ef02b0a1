import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nkeys } from '@nats-io/transport-node';
import { describe, it } from 'vitest';
import { runCli, scratchDir } from '../end-to-end/cli.fixture.ts';
import { startAgent, startControlNats } from './agents.fixture.ts';
import { closeControl, connectControl, readControlAccess } from './control-connection.ts';

const SECRET = 'very-s3cret-words';
const getIn = async (url: string, env = {}) =>
  closeControl(await connectControl(await readControlAccess(url, env), 'test'));

/** One certificate for 127.0.0.1 and nats.invalid, which is its own authority and serves both ends. */
function makeCertificate() {
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(scratchDir(), name));
  const request =
    'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:nats.invalid'.split(' ');
  execFileSync('openssl', [...request, '-out', cert, '-keyout', key], { stdio: 'ignore' });
  return { cert, key };
}

/** A server that trusts one operator, and the .creds file of a user of one of its accounts. */
function makeOperator() {
  const [operator, account, user] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createUser()];
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const sign = (issuer, subject, type, more = {}) => {
    const claims = { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { type, version: 2, ...more } };
    const signed = `${encode({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encode(claims)}`;
    return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`;
  };
  const limits = { subs: -1, data: -1, payload: -1 };
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`;
  const creds = join(scratchDir(), 'user.creds');
  writeFileSync(
    creds,
    block('NATS USER JWT', sign(account, user, 'user', limits)) + block('USER NKEY SEED', Buffer.from(user.getSeed())),
  );
  const accountJwt = sign(operator, account, 'account', { limits: { ...limits, conn: -1 } });
  const config = `operator: "${sign(operator, operator, 'operator')}"
    resolver: MEMORY
    resolver_preload: { ${account.getPublicKey()}: "${accountJwt}" }`;
  return { creds, config };
}

describe.concurrent('the connection between a controller and its agents', () => {
  it('takes a password and a client certificate, and shows the password nowhere', async (context) => {
    const { expect } = context;
    const { cert, key } = makeCertificate();
    const { address } = await startControlNats(
      context,
      `authorization { user: ann, password: "${SECRET}", timeout: 60 }
      tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true, timeout: 60 }`,
    );
    const tls = { GRANDSTAND_NATS_CA: cert, GRANDSTAND_NATS_CERT: cert, GRANDSTAND_NATS_KEY: key };
    const url = `tls://ann:${SECRET}@${address}`;
    await expect(getIn(url)).rejects.toThrow(/self.signed certificate/);
    await expect(getIn(url, { GRANDSTAND_NATS_CA: cert })).rejects.toThrow('Cannot connect');
    const stranger = await startAgent(context, `tls://bob:${SECRET}@${address}`, [], tls).finished;
    expect(stranger).toEqual({ code: 4, output: expect.stringMatching(/Authorization Violation/i) });

    // The system under test is NATS over WebSocket, whose transport must not take the place of this connection's.
    const target = await startControlNats(context, 'websocket { listen: "127.0.0.1:-1", no_tls: true }');
    const [webSocketUrl] = /ws:\/\/\S+/.exec(target.log());
    const scenario = {
      duration: '3s',
      target: { protocol: 'nats', url: webSocketUrl, fields: { sequence: 'seq', sentAt: 'ts' } },
      publish: { protocol: 'nats', url: webSocketUrl, rate: '5/s' },
      viewers: [{ name: 'all', count: 5 }],
      generator: { maxLag: '30s' },
    };
    const login = { GRANDSTAND_NATS_USER: 'ann', GRANDSTAND_NATS_PASSWORD: SECRET };
    const agent = startAgent(context, `nats://${address}`, ['--once'], { ...tls, ...login });
    const { code, output, outDir } = await runCli(scenario, ['--agents', '1', '--nats', url], tls);
    expect(code, output).toBe(0);
    const saved = readFileSync(join(outDir, 'result.json'), 'utf8');
    expect([stranger.output, (await agent.finished).output, output, saved].join()).not.toContain(SECRET);
  });

  it('takes a token, and never sends it in the clear when TLS was asked for', async (context) => {
    const { url, address } = await startControlNats(context, `authorization { token: "${SECRET}", timeout: 60 }`);
    await getIn(url, { GRANDSTAND_NATS_TOKEN: SECRET });
    await getIn(`nats://${SECRET}@${address}`);
    await context.expect(getIn(url)).rejects.toThrow(/Authorization Violation/i);
    await context.expect(getIn(`tls://${SECRET}@${address}`)).rejects.toThrow("does not support 'tls'");
  });

  it('takes a .creds file', async (context) => {
    const { creds, config } = makeOperator();
    const { url } = await startControlNats(context, config);
    await getIn(url, { GRANDSTAND_NATS_CREDS: creds });
    await context.expect(getIn(url)).rejects.toThrow(/Authorization Violation/i);
    await context.expect(getIn(url, { GRANDSTAND_NATS_CREDS: `${creds}.gone` })).rejects.toThrow('readable file');
  });
});

describe.concurrent('a NATS server that is not on loopback', () => {
  const { cert, key } = makeCertificate();
  const tls = (more = '') => `tls { cert_file: "${cert}", key_file: "${key}", timeout: 60, ${more} }\n`;
  const token = `authorization { token: "${SECRET}", timeout: 60 }\n`;
  const guest = 'authorization { users: [{ user: guest, password: x }], timeout: 60 }\nno_auth_user: guest\n';
  const withToken = { GRANDSTAND_NATS_TOKEN: SECRET };
  const withCertificate = { GRANDSTAND_NATS_CERT: cert, GRANDSTAND_NATS_KEY: key };
  const withCa = { GRANDSTAND_NATS_CA: cert };

  /** Judged by a remote name, and then dialled on loopback. */
  async function getInFromAfar(servers: string, env, allowsInsecure = false) {
    const access = await readControlAccess('nats://nats.invalid', env, allowsInsecure);
    await closeControl(await connectControl({ ...access, options: { ...access.options, servers } }, 'test'));
  }

  it.for([
    ['no login', tls() + token, withCa, 'needs a login and TLS'],
    ['no TLS', token, withToken, 'has no TLS'],
    ['a token that it ignores', tls(), { ...withCa, ...withToken }, 'lets anyone in'],
    ['a client certificate that it ignores', tls(), { ...withCa, ...withCertificate }, 'lets anyone in'],
    [
      'a guest account',
      tls() + guest,
      { ...withCa, GRANDSTAND_NATS_USER: 'guest', GRANDSTAND_NATS_PASSWORD: 'x' },
      'lets anyone in',
    ],
  ])('is refused with %s, before any login is sent', async ([, config, env, words], context) => {
    const { address, log } = await startControlNats(context, `${config}trace: true`);
    await context.expect(getInFromAfar(address, env)).rejects.toThrow(new RegExp(`${words}.*--allow-insecure-nats`));
    context.expect(log()).not.toMatch(/"(auth_token|pass)"/);
  });

  it.for([
    ['TLS and a token', tls() + token, { ...withCa, ...withToken }, false],
    ['a client certificate', tls(`verify: true, ca_file: "${cert}"`), { ...withCa, ...withCertificate }, false],
    ['neither, when that is allowed', '', {}, true],
  ])('is used with %s', async ([, config, env, allowsInsecure], context) => {
    await getInFromAfar((await startControlNats(context, config)).address, env, allowsInsecure);
  });
});
