/** This file is only type-checked. */

import { defineScenario, overWebSocket, type ProtocolFactory, type ProtocolHost } from './library.ts';

const common = { duration: '1s', viewers: [{ name: 'all', count: 1 }] };
const url = 'ws://127.0.0.1';
const target = { protocol: 'websocket', url } as const;
const stack = { ...common, target: { stack: 'match' } };
const chaos = { faults: 1, from: 0, until: '1s' };
const custom: ProtocolFactory = ({ settings }: ProtocolHost) => ({
  confirms: settings.qos === 1,
  start() {},
  read() {},
  stop() {},
});

defineScenario({ ...common, target: { protocol: 'websocket', url } });
defineScenario({ ...common, target: { protocol: 'mqtt', url, qos: 1 }, publish: { url, protocol: 'mqtt' } });
defineScenario({ ...common, target: { protocol: overWebSocket(custom), url } });
defineScenario({ ...common, target: { protocol: overWebSocket((host) => custom(host)), url } });
defineScenario({ ...common, target, faults: [{ at: '1s', run: ['sleep', 1], undo: { url } }] });
defineScenario({ ...stack, faults: [{ at: 0, drop: '1%' }], chaos: { ...chaos, kinds: ['swap', 'kill'] } });
defineScenario({ ...stack, faults: [{ at: 0, reset: 'upstream' }] });

// @ts-expect-error There is no such protocol.
defineScenario({ ...common, target: { protocol: 'smoke', url } });
// @ts-expect-error There is no such publisher.
defineScenario({ ...common, target, publish: { url, protocol: 'smoke' } });
// @ts-expect-error The option has no such value.
defineScenario({ ...common, target: { protocol: 'mqtt', url, qos: 2 } });
// @ts-expect-error There is no such kind of fault.
defineScenario({ ...stack, faults: [{ at: 0, kil: 'gateway' }] });
// @ts-expect-error There is no such link.
defineScenario({ ...stack, faults: [{ at: 0, reset: 'downstream' }] });
// @ts-expect-error A delay is a time.
defineScenario({ ...stack, faults: [{ at: 0, delay: true }] });
// @ts-expect-error Chaos draws no commands.
defineScenario({ ...stack, chaos: { ...chaos, kinds: ['run'] } });
