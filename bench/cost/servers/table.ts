import type { Cell } from '../cells.ts';
import { dialectOf } from './dialects.ts';
import { startForked } from './forked.ts';
import { startGateway } from './gateway.ts';
import { startNats } from './nats.ts';
import type { Server, ServerContext } from './server.ts';

export const SERVERS: Record<Cell['server'], (context: ServerContext) => Promise<Server>> = {
  uwebsockets: (context) =>
    startForked('uwebsockets-process.ts', context.cell.topicsEach ? '/live/any' : '/live/{{topic}}', context),
  'socket.io': (context) => startForked('socket-io-process.ts', '', context),
  async envelopes(context) {
    const path = context.cell.protocol === 'long-poll' ? '/live?after={{cursor}}' : '/live';
    return {
      ...(await startForked('envelopes-process.ts', path, context)),
      target: dialectOf(context.cell)?.target ?? {},
    };
  },
  nats: startNats,
  gateway: startGateway,
};
