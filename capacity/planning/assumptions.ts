/** What a capacity plan takes on trust, and what it could not know. */

import { formatBytes, formatMs, formatShare } from '../../contract/format.ts';
import { audienceOf } from '../../runner/machine/sizing.ts';
import { formatBandwidth, formatJoinRate, formatRoughly } from '../report/findings.ts';
import type { Planning } from './bounds.ts';
import { KERNEL_BYTES_PER_SOCKET } from './gateway-memory.ts';
import { GENERATOR_LOAD } from './generator-machines.ts';

/** None names the audience, the headroom, the zones or a price, since the page lets its reader change those. */
export function assumptionsOf(planning: Planning, hasModel: boolean): string[] {
  const { scenario, capacity, deployment, joinRate } = planning;
  const { bytesPerDelivery, eventsPerSecond } = capacity.calibration;
  const scaledRate = (joinRate * 1e6) / audienceOf(scenario);
  return [
    `The audience behaves as in the scenario's ${formatMs(scenario.duration)}, with each group scaled up and its ramp as written. The fastest group then joins ${scaledRate < Infinity ? `at ${formatJoinRate(scaledRate)} for each million viewers` : 'all at once'}.`,
    bytesPerDelivery !== null &&
      eventsPerSecond !== null &&
      `Each viewer is sent events at ${formatRoughly(eventsPerSecond.value)}/s, of ${formatBytes(bytesPerDelivery.value)} each, plus 52 B of TCP and IP headers a packet. Handshakes and snapshots are not in the bandwidth.`,
    hasModel
      ? `A gateway is one process with a core to itself, as fast as those that calibrated. It has ${formatBytes(deployment.gatewayMemoryBytes)}, a link of ${formatBandwidth(deployment.gatewayBytesPerSecond)} and an open-file limit above its viewers.`
      : 'A gateway is an instance just like those that were tested, and twice as many hold twice as much.',
    capacity.conditions.components !== undefined &&
      `The gateways' CPU and memory are those of these components together: ${capacity.conditions.components.join(', ')}.`,
    'The headroom is left unused also after a loss.',
    'The gateways are spread evenly over the zones, and the viewers evenly over the gateways. A viewer that reconnects may pick a dead gateway, and then backs off.',
    `Each socket takes ${formatBytes(KERNEL_BYTES_PER_SOCKET)} of the kernel's memory, beside what was measured in the process.`,
    'Only the gateways and their traffic are in the cost, and their memory as far as it is used. The whole audience and the whole fleet are there for all the hours that you give.',
    `A load-generator machine is used to ${formatShare(GENERATOR_LOAD)} of its cores and memory at the scenario's fastest joins, and reads an event in that share of generator.maxLag.`,
  ].filter((assumption) => assumption !== false);
}

export function unknownsOf(
  { scenario, capacity, joinRate }: Planning,
  noModel: string | undefined,
  unchecked: string[],
): string[] {
  const { conditions, calibration, maxJoinRate } = capacity;
  const hasMeter = conditions.meter !== null;
  return [
    !hasMeter &&
      "The server's CPU and memory, and so cores, memory, their cost and any model. Declare components, or give --pid or --prometheus. This plan only multiplies what was seen to hold.",
    hasMeter && noModel !== undefined && `Anything past the measured range, and so the cores. ${noModel}`,
    hasMeter &&
      calibration.target.memoryPerViewerBytes === null &&
      'Memory: the audience did not grow enough to measure it.',
    calibration.bytesPerDelivery === null && 'Bandwidth: no trial had three seconds of events with no joins.',
    noModel !== undefined &&
      (maxJoinRate === null || joinRate === Infinity) &&
      "Whether a gateway can take the scenario's joins as fast as they come at this audience.",
    !scenario.budgets.some((rule) => rule.includes('deliveryAge')) &&
      'How late is too late: the scenario has no budget on deliveryAge, so no delay sets a limit until events are lost.',
    !scenario.budgets.some((rule) => rule.includes('joinTime')) &&
      `How slow a join is too slow: the scenario has no budget on joinTime, so joins may take up to ${formatMs(scenario.joinTimeout)}.`,
    ...unchecked.map((rule) => `Whether ${rule} holds past the measured range: the model has no such figure.`),
  ].filter((unknown) => unknown !== false);
}
