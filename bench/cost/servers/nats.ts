import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@nats-io/transport-node';
import { findNatsServer } from '../../../stack/processes/nats-binary.ts';
import { LOOPBACK } from '../../../stack/processes/ports.ts';
import { eventText, FIRST_TOPIC } from './event.ts';
import type { Server, ServerContext } from './server.ts';

const START_ATTEMPTS = 400;
const HANDSHAKE_SECONDS = 30;

/** A real nats-server, which is the MQTT broker too. Events always go in over NATS. */
export async function startNats({ cell, supervisor, ports, certificates }: ServerContext): Promise<Server> {
  const dir = supervisor.scratchDir();
  const [nats, mqtt, websocket, monitor] = [
    await ports.claim(),
    await ports.claim(),
    await ports.claim(),
    await ports.claim(),
  ];
  const tls = certificates && {
    tls: { cert_file: certificates.certFile, key_file: certificates.keyFile, timeout: HANDSHAKE_SECONDS },
  };
  const config = {
    server_name: 'bench',
    listen: `${LOOPBACK}:${nats}`,
    http: `${LOOPBACK}:${monitor}`,
    ...tls,
    websocket: { listen: `${LOOPBACK}:${websocket}`, ...(tls ?? { no_tls: true }) },
    ...(cell.protocol === 'mqtt' && { jetstream: { store_dir: dir }, mqtt: { listen: `${LOOPBACK}:${mqtt}`, ...tls } }),
  };
  writeFileSync(join(dir, 'nats.json'), JSON.stringify(config, null, 2));
  const { pid } = supervisor.spawn((await findNatsServer()).path, ['-c', 'nats.json'], { cwd: dir, stdio: 'ignore' });

  const ask = (path: string): Promise<Response> => fetch(`http://${LOOPBACK}:${monitor}${path}`);
  for (let attempt = 1; !(await ask('/healthz').catch(() => undefined))?.ok; attempt++) {
    if (attempt === START_ATTEMPTS) throw new Error('nats-server did not start');
    await sleep(25);
  }
  const publisher = await connect({
    servers: config.listen,
    ...(certificates && { tls: { caFile: certificates.caFile } }),
  });
  const connections = async (): Promise<number> =>
    ((await (await ask('/varz')).json()) as { total_connections: number }).total_connections;
  const ownConnections = await connections();

  const isMqtt = cell.protocol === 'mqtt';
  const port = cell.overWebSocket ? websocket : isMqtt ? mqtt : nats;
  const [plain, secure] = cell.overWebSocket ? ['ws', 'wss'] : isMqtt ? ['mqtt', 'mqtts'] : ['nats', 'tls'];
  return {
    pids: pid === undefined ? [] : [pid],
    ports: [port],
    urls: [`${tls ? secure : plain}://${LOOPBACK}:${port}${isMqtt && cell.overWebSocket ? '/mqtt' : ''}`],
    counts: async () => ({ opened: (await connections()) - ownConnections }),
    broadcast(seq, ts) {
      publisher.publish(FIRST_TOPIC, eventText({ seq, ts, topic: FIRST_TOPIC }, cell.eventBytes));
      return publisher.flush();
    },
    close: () => publisher.close(),
  };
}
