import { expect, onTestFinished, test } from 'vitest';
import { RecordingHost } from '../protocols/host.fixture.ts';
import { definition, nats } from '../protocols/nats.ts';
import { LOGIN, startBroker } from '../protocols/servers.fixture.ts';
import { Dialer } from '../sockets/dialer.ts';
import { LAYERS, makeLayer } from '../sockets/layers.fixture.ts';
import { Connections } from './connections.ts';

test.each(LAYERS)('upgrades a plain connection to TLS when the server asks for it, on the %s layer', async (name) => {
  const broker = await startBroker({ secure: true });
  const url = broker.urls.nats.tcp.replace('tls:', 'nats:');
  const { settings } = new RecordingHost(nats, { url, auth: LOGIN });
  const layer = makeLayer(name, { ca: broker.ca });
  const outcome = await new Promise((resolve) => {
    const connections = new Connections(
      {
        plan: { target: { ...settings, url: [url] }, sourceAddresses: [] },
        viewerPlan: { size: 1, endpoint: [0], group: [0] },
        clock: layer.clock,
        dialer: new Dialer(layer, { schemes: definition.schemes }),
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
