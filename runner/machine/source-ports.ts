import { existsSync, readFileSync } from 'node:fs';
import { sysctlNumber } from './machine.ts';

const PORT_RANGE_FILE = '/proc/sys/net/ipv4/ip_local_port_range';
/** The range that IANA suggests. */
const DEFAULT_SOURCE_PORTS = 16_384;

/** How many ports this machine picks from for an outgoing connection. */
export function sourcePorts(): number {
  // A Mac's range may be given from the top down.
  if (process.platform === 'darwin')
    return Math.abs(sysctlNumber('net.inet.ip.portrange.last') - sysctlNumber('net.inet.ip.portrange.first')) + 1;
  if (!existsSync(PORT_RANGE_FILE)) return DEFAULT_SOURCE_PORTS;
  const [low = 0, high = 0] = readFileSync(PORT_RANGE_FILE, 'utf8').split(/\s+/).map(Number);
  return high - low + 1;
}
