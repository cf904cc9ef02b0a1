import { startGateway } from '../../gateways/gateway.ts';
import { loadFlaw, runComponent } from './component-main.ts';
import type { GatewaySettings } from './component-messages.ts';

await runComponent<GatewaySettings>(async (settings, report) => {
  const { host, port, natsUrls, unread, latestOnly } = settings;
  return startGateway({
    host,
    port,
    natsUrls,
    unread,
    latestOnly,
    design: (await loadFlaw(settings))?.gateway,
    report,
  });
});
