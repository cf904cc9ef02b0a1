import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findNatsServer } from '../../stack/processes/nats-binary.ts';
import { PortClaims } from '../../stack/processes/ports.ts';
import { until } from './host.fixture.ts';

/** Listens on loopback until the test ends, and returns `host:port`. */
export async function listen(server: net.Server) {
  const sockets: net.Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `127.0.0.1:${(server.address() as net.AddressInfo).port}`;
}

export async function claimPort() {
  const ports = new PortClaims();
  onTestFinished(() => ports.release());
  return ports.claim();
}

export function scratchDir() {
  const dir = mkdtempSync(join(tmpdir(), 'grandstand-protocols-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A certificate for 127.0.0.1 that is its own authority. */
export function makeCertificate(names = 'IP:127.0.0.1,DNS:localhost') {
  const dir = scratchDir();
  const [keyFile, certFile, config] = [join(dir, 'key.pem'), join(dir, 'cert.pem'), join(dir, 'openssl.cnf')];
  writeFileSync(config, `[req]\ndistinguished_name=dn\nx509_extensions=ext\n[dn]\n[ext]\nsubjectAltName=${names}\n`);
  execFileSync('openssl', ['ecparam', '-name', 'prime256v1', '-genkey', '-noout', '-out', keyFile]);
  execFileSync('openssl', [
    'req',
    '-new',
    '-x509',
    '-key',
    keyFile,
    '-subj',
    '/CN=test',
    '-config',
    config,
    '-out',
    certFile,
  ]);
  return { keyFile, certFile, key: readFileSync(keyFile, 'utf8'), cert: readFileSync(certFile, 'utf8') };
}

export async function runServer(program: string, config: string, ready: RegExp) {
  const file = join(scratchDir(), 'server.conf');
  writeFileSync(file, config);
  const start = async () => {
    const child = spawn(program, ['-c', file], { stdio: ['ignore', 'ignore', 'pipe'] });
    const exited = once(child, 'exit');
    const kill = async () => {
      child.kill('SIGKILL');
      await exited;
    };
    onTestFinished(kill);
    let log = '';
    child.stderr.on('data', (data) => {
      log += data;
    });
    await until(() => {
      if (!ready.test(log)) throw new Error(log);
    });
    const reload = async (changed: string) => {
      writeFileSync(file, changed);
      log = '';
      child.kill('SIGHUP');
      await until(() => {
        if (!/Reload(ed server|ing config)/.test(log)) throw new Error(log);
      });
    };
    return { kill, reload, pause: () => child.kill('SIGSTOP'), signal: (name: NodeJS.Signals) => child.kill(name) };
  };
  return { ...(await start()), start };
}

export const LOGIN = { user: 'fan', pass: 'p@ss "word' };

/** One nats-server that speaks NATS and MQTT, on TCP and on WebSocket. The subject `secret` is forbidden. */
export async function startBroker({ secure = false, names = 'IP:127.0.0.1' } = {}) {
  const [natsPort, wsPort, mqttPort] = [await claimPort(), await claimPort(), await claimPort()];
  const certificate = secure ? makeCertificate(names) : undefined;
  const tls = certificate && `tls { cert_file: "${certificate.certFile}", key_file: "${certificate.keyFile}" }`;
  const config = `
    server_name: test
    listen: "127.0.0.1:${natsPort}"
    ${tls ?? ''}
    jetstream { store_dir: "${scratchDir()}" }
    websocket { listen: "127.0.0.1:${wsPort}", compression: true, ${tls ?? 'no_tls: true'} }
    mqtt { listen: "127.0.0.1:${mqttPort}", ${tls ?? ''} }
    authorization { users: [{
      user: ${LOGIN.user}, password: '${LOGIN.pass}'
      permissions: { publish: { deny: secret }, subscribe: { deny: secret } }
    }] }`;
  const server = await runServer((await findNatsServer()).path, config, /Server is ready/);
  const ws = `${secure ? 'wss' : 'ws'}://127.0.0.1:${wsPort}`;
  const urls = {
    nats: { tcp: `${secure ? 'tls' : 'nats'}://127.0.0.1:${natsPort}`, websocket: ws },
    mqtt: { tcp: `${secure ? 'mqtts' : 'mqtt'}://127.0.0.1:${mqttPort}`, websocket: `${ws}/mqtt` },
  };
  return { ...server, urls, ca: certificate?.cert };
}

export const MOSQUITTO = ['mosquitto', '/usr/sbin/mosquitto'].find((program) => !spawnSync(program, ['-h']).error);

export async function startMosquitto() {
  const port = await claimPort();
  await runServer(MOSQUITTO!, `listener ${port} 127.0.0.1\nallow_anonymous true\n`, /running/);
  return `mqtt://127.0.0.1:${port}`;
}
