import { connect, createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { LOGIN, listen, MOSQUITTO, startBroker, startMosquitto } from '../../loadgen/protocols/servers.fixture.ts';
import { runCli } from './cli.fixture.ts';
import { allDelivered } from './fan-out-server.fixture.ts';

const BROKERS = [
  {
    name: 'nats-server',
    protocol: 'nats',
    separator: '.',
    wildcard: '*',
    auth: LOGIN,
    start: async () => (await startBroker()).urls.nats.tcp,
  },
  { name: 'Mosquitto', protocol: 'mqtt', separator: '/', wildcard: '+', start: startMosquitto },
];

/** Stands before a broker and replaces a text in what it is sent. The two texts must be of one length. */
async function tampering(brokerUrl: string, from: string, to: string) {
  const { protocol, hostname, port } = new URL(brokerUrl);
  const proxy = createServer((client) => {
    const broker = connect(Number(port), hostname);
    client.on('data', (bytes) => broker.write(bytes.toString('latin1').replaceAll(from, to), 'latin1'));
    client.on('error', () => {}).on('close', () => broker.destroy());
    broker.on('error', () => client.destroy()).pipe(client);
  });
  return `${protocol}//${await listen(proxy)}`;
}

describe.for(BROKERS)('on $name', ({ protocol, separator, wildcard, auth, start }) => {
  /** The body does not name its topic. Runs with different prefixes can share a broker. */
  function scenario(url: string, prefix: string, { target = {}, publish = {}, ...more } = {}) {
    const subject = `${prefix}${separator}{{topic}}`;
    const body = '{"seq":{{sequence}},"ts":{{sentAt}},"text":"goal"}';
    return {
      duration: '3s',
      drain: '2s',
      topics: { count: 4 },
      target: { protocol, url, auth, subscribe: subject, fields: { sequence: 'seq', sentAt: 'ts' }, ...target },
      publish: { url, auth, subject, body, at: '2s', rate: '10/s', ...publish },
      viewers: [{ name: 'all', count: 20 }],
      generator: { maxLag: '30s' },
      ...more,
    };
  }
  const testIfInstalled = test.skipIf(protocol === 'mqtt' && MOSQUITTO === undefined);

  testIfInstalled("viewers switch among many topics, and a viewer's own wildcard misroutes nothing", async () => {
    const url = await start();
    const [switching, wild] = await Promise.all([
      runCli(
        scenario(url, 'many', {
          duration: '4s',
          drain: '10s',
          topics: { count: 8 },
          publish: { at: 0, rate: '5/s' },
          viewers: [{ name: 'all', count: 20, topics: 3, switchEvery: '1s' }],
        }),
      ),
      runCli(scenario(url, 'wild', { target: { subscribe: `wild${separator}${wildcard}` } })),
    ]);
    expect(switching.code, switching.output).toBe(0);
    expect(switching.result.deliveries).toMatchObject(allDelivered(switching.result.deliveries.expected));
    expect(switching.result.switches.total).toBeGreaterThanOrEqual(20);
    expect(wild.code, wild.output).toBe(0);
    expect(wild.result.deliveries).toMatchObject(allDelivered(200));
  });

  testIfInstalled('a payload that changes on the way is corrupted, and a changed subject is misrouted', async () => {
    const url = await start();
    const [changed, moved] = await Promise.all([
      runCli(scenario(url, 'changed', { publish: { url: await tampering(url, 'goal', 'foul') } })),
      runCli(scenario(url, 'moved', { publish: { url: await tampering(url, 'topic-1', 'topic-2') } })),
    ]);
    expect(changed.code, changed.output).toBe(1);
    expect(changed.result.deliveries).toMatchObject({ ...allDelivered(200), corrupted: 200 });
    expect(moved.code, moved.output).toBe(1);
    expect(moved.result.deliveries).toMatchObject({ ...allDelivered(200), delivered: 150, lost: 50, misrouted: 50 });
  });
});
