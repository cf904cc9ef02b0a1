import { connect } from '@nats-io/transport-node';
import { PACKAGE_ROOT } from '../../../runner/package-root.ts';
import type * as Launcher from '../../../stack/processes/launcher.ts';
import { stackTargetSchema } from '../../../stack/scenario/stack-scenario.ts';
import { GATEWAY_PATHS, SUBJECTS, type SubscribeMessage } from '../../../stack-api/wire.ts';
import { eventText, FIRST_TOPIC } from './event.ts';
import type { Server, ServerContext } from './server.ts';

/** The bundled stack with one gateway. Events go straight to NATS, so that they are of the bare loop's size. */
export async function startGateway({ cell, supervisor }: ServerContext): Promise<Server> {
  // The launcher looks for its processes beside itself, so it has to be the built one.
  const { launchStack }: typeof Launcher = await import(new URL('dist/stack/processes/launcher.js', PACKAGE_ROOT).href);
  let servers: string[] = [];
  const stack = await launchStack({
    supervisor,
    target: stackTargetSchema.parse({ stack: 'match' }),
    gateways: 1,
    logDir: supervisor.scratchDir(),
    upstream: async (_index, natsUrls) => (servers = natsUrls),
    onReport() {},
    onCrash: (component, detail) => console.error(`${component} ${detail}`),
  });
  const publisher = await connect({ servers });
  const url = new URL(stack.gatewayUrls[0] ?? '');
  return {
    pids: stack.components.flatMap((component) => (component.kind === 'gateway' ? (component.pid() ?? []) : [])),
    ports: [Number(url.port)],
    urls: [`ws://${url.host}${GATEWAY_PATHS.stream}`],
    target: {
      subscribe: { type: 'subscribe', topic: '{{topic}}' } satisfies SubscribeMessage,
      subscribed: { where: { type: 'subscribed' }, sequence: 'head' },
      fields: { sequence: 'sequence', sentAt: 'sentAt' },
    },
    async counts() {
      const metrics = await (await fetch(new URL(GATEWAY_PATHS.metrics, url))).text();
      const read = (name: string): number =>
        Number(new RegExp(`^\\w+_${name}(?:{.*})? (\\S+)`, 'm').exec(metrics)?.[1]);
      return { opened: read('viewers'), sent: read('deliveries_total') };
    },
    broadcast(sequence, sentAt) {
      const fields = { type: 'event', topic: FIRST_TOPIC, sequence, sentAt };
      publisher.publish(SUBJECTS.live(FIRST_TOPIC), eventText(fields, cell.eventBytes));
      return publisher.flush();
    },
    async close() {
      await publisher.close();
      await stack.close();
    },
  };
}
