import { BlockList, isIP } from 'node:net';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('0.0.0.0');
LOOPBACK.addAddress('::1', 'ipv6');

/** Whether a URL, which may hold placeholders, leads only to the machine that dials it. */
export function isLoopback(url: string): boolean {
  const host = URL.parse(url.replace(/\{\{[^{}]+\}\}/g, '1'))?.hostname.replace(/^\[|\]$/g, '') ?? '';
  return isIP(host) ? LOOPBACK.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4') : /(^|\.)localhost$/i.test(host);
}
