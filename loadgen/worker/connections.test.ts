import { expect, onTestFinished, test } from 'vitest';
import { RecordingHost } from '../protocols/host.fixture.ts';
import { definition, nats } from '../protocols/nats.ts';
import { LOGIN, startBroker } from '../protocols/servers.fixture.ts';
import { Tally } from '../tally/tally.ts';
import { Connections } from './connections.ts';
import { Dialer } from './dialer.ts';
import { WorkerClock } from './worker-clock.ts';

test('upgrades a plain connection to TLS when the server asks for it', async () => {
  const broker = await startBroker({ secure: true });
  const url = broker.urls.nats.tcp.replace('tls:', 'nats:');
  const { settings } = new RecordingHost(nats, { url, auth: LOGIN });
  const outcome = await new Promise((resolve) => {
    const connections = new Connections(
      {
        plan: { target: { ...settings, url: [url] }, sourceAddresses: [] },
        viewerPlan: { size: 1, endpoint: [0], group: [0] },
        clock: new WorkerClock(new Tally()),
        dialer: new Dialer({ tls: { ca: broker.ca }, schemes: definition.schemes }),
        placeholders: { topic: () => 'scores' },
        protocol: nats,
        links: [],
      },
      { progressed() {}, opened() {}, subscribed: () => resolve('subscribed'), ended: (_, cause) => resolve(cause) },
    );
    onTestFinished(() => connections.close(0));
    connections.connect(0);
  });
  expect(outcome).toBe('subscribed');
});
