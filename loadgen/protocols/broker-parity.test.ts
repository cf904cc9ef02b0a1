import { connect } from '@nats-io/transport-node';
import mqtt from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { findNatsServer } from '../../stack/processes/nats-binary.ts';
import { until } from './host.fixture.ts';
import { expectParity, startViewer } from './parity.fixture.ts';
import { claimPort, runServer, scratchDir } from './servers.fixture.ts';

const startNats = async (config: string) => runServer((await findNatsServer()).path, config, /Server is ready/);

async function natsPublisher(port: number) {
  const publisher = await connect({ port, user: 'author', pass: 'word' });
  onTestFinished(() => publisher.close());
  return (event: object) => {
    publisher.publish('final', JSON.stringify(event));
    return publisher.flush();
  };
}

/** A nats-server that also speaks MQTT, and that refuses the user `fan` by changing its password. */
async function startRefusingBroker(more = '') {
  const port = await claimPort();
  const config = (password: string) => `listen: "127.0.0.1:${port}"\n${more}
    authorization { users: [{ user: author, password: word }, { user: fan, password: ${password} }] }`;
  const server = await startNats(config('word'));
  return {
    address: `127.0.0.1:${port}`,
    publish: await natsPublisher(port),
    refuse: (isRefusing: boolean) => server.reload(config(isRefusing ? 'other' : 'word')),
  };
}

const LOGIN = { user: 'fan', pass: 'word' };

test('a NATS viewer ends with the same events as the official client', async () => {
  const trials = await expectParity(
    async () => ({
      ...(await startRefusingBroker()),
      target: (address) => ({ protocol: 'nats', url: `nats://${address}`, auth: LOGIN, pingInterval: '500ms' }),
      async official(servers, { event, refused }) {
        const client = await connect({ servers, ...LOGIN, pingInterval: 500 }).catch(() => void refused());
        client?.subscribe('final', { callback: (_, message) => event(message.json().seq) });
        return () => client?.close();
      },
    }),
    { staysAway: ['refusal'], watchMs: 2200 },
  );
  expect(trials.refusal.causes).toEqual(['authorization violation']);
  expect(trials.silent.causes).toContain('heartbeat timed out');
});

test('a NATS viewer moves to a server that it was never given when its own goes into lame duck mode', async () => {
  const [first, second, route, otherRoute] = [
    await claimPort(),
    await claimPort(),
    await claimPort(),
    await claimPort(),
  ];
  const config = (port: number, own: number, other: number) => `listen: "127.0.0.1:${port}"
    lame_duck_grace_period: "100ms"
    cluster { name: test, listen: "127.0.0.1:${own}", routes: ["nats://127.0.0.1:${other}"] }`;
  const leaving = await startNats(config(first, route, otherRoute));
  const viewer = await startViewer({ protocol: 'nats', url: `nats://127.0.0.1:${first}` });
  await startNats(config(second, otherRoute, route));
  const publish = await natsPublisher(second);
  const hears = (seq: number) =>
    until(async () => {
      await publish({ seq, ts: Date.now() });
      expect(viewer.events).toContain(seq);
    });
  await hears(1);
  leaving.signal('SIGUSR2');
  await until(() => expect(viewer.causes).not.toEqual([]));
  await hears(2);
  expect(viewer.causes).toHaveLength(1);
});

test('an MQTT viewer ends with the same events as the official client', async () => {
  const trials = await expectParity(
    async () => {
      const port = await claimPort();
      const broker = await startRefusingBroker(
        `server_name: test\njetstream { store_dir: "${scratchDir()}" }\nmqtt { listen: "127.0.0.1:${port}" }`,
      );
      return {
        ...broker,
        address: `127.0.0.1:${port}`,
        target: (address) => ({ protocol: 'mqtt', url: `mqtt://${address}`, auth: LOGIN, keepalive: '2s' }),
        official(address, { event, refused }) {
          const client = mqtt.connect(`mqtt://${address}`, { username: 'fan', password: 'word', keepalive: 2 });
          client.on('error', ({ message }) => message.includes('refused') && refused());
          client.on('message', (_, payload) => event(JSON.parse(String(payload)).seq)).subscribe('final', () => {});
          return () => client.end(true);
        },
      };
    },
    { staysAway: ['refusal'] },
  );
  expect(trials.refusal.causes).toEqual(['connect refused 5: not authorized']);
  expect(trials.silent.causes).toContain('heartbeat timed out');
});
