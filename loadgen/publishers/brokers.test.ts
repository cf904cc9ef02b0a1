import { connect, headers } from '@nats-io/transport-node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SocketHost, until } from '../protocols/host.fixture.ts';
import { LOGIN, MOSQUITTO, makeCertificate, startBroker, startMosquitto } from '../protocols/servers.fixture.ts';
import { loadProtocol } from '../protocols/table.ts';
import { ACCEPTED, open } from './publisher.fixture.ts';

const BODIES = Array.from({ length: 60 }, (_, seq) => `{"seq":${seq},"pad":"${'é'.repeat(seq === 9 ? 50_000 : seq)}"}`);

async function checkDelivery(protocol: 'nats' | 'mqtt', url: string, target: object, ca?: string) {
  const host = new SocketHost((await loadProtocol(protocol)).create, { url, auth: LOGIN, ...target });
  host.ca = ca;
  const viewers = [await host.join('subscribed', 0), await host.join('subscribed', 1)];
  const publisher = await open(protocol, url, { auth: LOGIN, tls: ca ? { ca } : undefined });
  expect(await publisher.roundTripMs()).toBeGreaterThan(0);
  host.protocol.keepAlive?.send(0);
  expect(await Promise.all(BODIES.map((body) => publisher.send('final', body)))).toEqual(BODIES.map(() => ACCEPTED));
  for (const seen of viewers) {
    await until(() => expect(seen.messages).toHaveLength(BODIES.length));
    expect(seen).toMatchObject({ messages: BODIES, failure: undefined });
  }
}

describe.each(['nats', 'mqtt'] as const)('%s on a real broker', (protocol) => {
  test.each([
    ['tcp', false],
    ['tcp', true],
    ['websocket', false],
    ['websocket', true],
  ] as const)('viewers get all that is published, in order, over %s with TLS %s', async (transport, secure) => {
    const { urls, ca } = await startBroker({ secure });
    await checkDelivery(protocol, urls[protocol][transport], { compress: secure, qos: secure ? 1 : 0 }, ca);
  });

  test("a certificate for localhost is not one for the server's address, unless that name is asked for", async () => {
    const { urls, ca } = await startBroker({ secure: true, names: 'DNS:localhost' });
    for (const url of Object.values(urls[protocol])) {
      await expect(open(protocol, url, { auth: LOGIN, tls: { ca } })).rejects.toThrow('ERR_TLS_CERT_ALTNAME_INVALID');
      const publisher = await open(protocol, url, { auth: LOGIN, tls: { ca, servername: 'localhost' } });
      expect(await publisher.send('final', '1')).toEqual(ACCEPTED);
    }
  });

  test('a wrong password or a forbidden topic is never confirmed', async () => {
    const url = (await startBroker()).urls[protocol].tcp;
    const factory = (await loadProtocol(protocol)).create;
    const auth = { ...LOGIN, pass: 'wrong' };
    const badLogin = protocol === 'nats' ? 'authorization violation' : 'connect refused 5';
    const forbidden = protocol === 'nats' ? 'permissions violation' : 'subscription refused';
    await expect(open(protocol, url, { auth })).rejects.toThrow(badLogin);
    expect((await new SocketHost(factory, { url, auth }).join(badLogin)).calls).not.toContain('subscribed');
    const host = new SocketHost(factory, { url, auth: LOGIN, subscribe: ['final', 'secret'] });
    expect((await host.join(forbidden)).calls).toEqual(['opened', forbidden]);
  });

  test('a publish in flight at a crash is unknown, and later ones are refused until the broker is back', async () => {
    const broker = await startBroker();
    const publisher = await open(protocol, broker.urls[protocol].tcp, { auth: LOGIN });
    broker.pause();
    const inFlight = publisher.send('final', '1');
    await broker.kill();
    expect(await inFlight).toEqual({ fate: 'unknown', cause: 'connection lost' });
    expect(await publisher.send('final', '2')).toEqual({ fate: 'refused', cause: 'not connected' });
    await broker.start();
    await until(async () => expect(await publisher.send('final', '3')).toEqual(ACCEPTED));
  });
});

test.skipIf(!MOSQUITTO).each([0, 1])('viewers get all that is published through Mosquitto at QoS %i', async (qos) => {
  await checkDelivery('mqtt', await startMosquitto(), { qos });
});

test('NATS upgrades a nats:// URL when the server requires it, and only then', async () => {
  const { urls, ca } = await startBroker({ secure: true });
  await checkDelivery('nats', urls.nats.tcp.replace('tls:', 'nats:'), {}, ca);
  const plain = (await startBroker()).urls.nats.tcp;
  await checkDelivery('nats', plain, {}, makeCertificate().cert);
  await expect(open('nats', plain.replace('nats:', 'tls:'), { auth: LOGIN })).rejects.toThrow('TLS not available');
});

test('NATS refuses exactly the publishes that go nowhere', async () => {
  const publisher = await open('nats', (await startBroker()).urls.nats.tcp, { auth: LOGIN });
  const sends = ['secret', 'final', 'secret', 'a b'].map((topic) => publisher.send(topic, '1'));
  const outcomes = await Promise.all([...sends, publisher.send('final', 'x'.repeat(2e6))]);
  expect(outcomes.map((outcome) => (outcome.fate === 'refused' ? outcome.cause : outcome.fate))).toEqual([
    'permissions violation',
    'accepted',
    'permissions violation',
    'invalid subject',
    'message too large',
  ]);
});

test('a NATS request gets its reply, and viewers get the payload of a message with headers', async () => {
  const url = (await startBroker()).urls.nats.tcp;
  const service = await connect({ servers: url, ...LOGIN });
  onTestFinished(() => service.close());
  service.subscribe('score', {
    callback(_, request) {
      const traced = headers();
      traced.set('Trace', '1');
      service.publish('final', request.data, { headers: traced });
      request.respond('{"id":7}');
    },
  });
  await service.flush();
  const seen = await new SocketHost((await loadProtocol('nats')).create, { url, auth: LOGIN }).join('subscribed');
  const publisher = await open('nats', url, { auth: LOGIN, wantsReply: true });
  expect(await publisher.send('score', 'four')).toEqual({ fate: 'accepted', reply: '{"id":7}' });
  expect(await publisher.send('nobody', '1')).toEqual({ fate: 'refused', cause: 'no responders' });
  expect(await publisher.send('secret', '1')).toEqual({ fate: 'refused', cause: 'permissions violation' });
  await until(() => expect(seen.messages).toEqual(['four']));
});

test('MQTT refuses a wildcard without losing its connection, and cannot give a reply', async () => {
  const url = (await startBroker()).urls.mqtt.tcp;
  const publisher = await open('mqtt', url, { auth: LOGIN });
  expect(await publisher.send('a/#', '1')).toEqual({ fate: 'refused', cause: 'invalid topic' });
  expect(await publisher.send('a', '1')).toEqual(ACCEPTED);
  await expect(open('mqtt', url, { wantsReply: true })).rejects.toThrow('publish.ack');
});
