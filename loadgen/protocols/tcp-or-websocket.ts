import type { ProtocolFactory } from '../../contract/protocol.ts';
import { overWebSocket } from './over-websocket.ts';

export function isWebSocketUrl(url: string): boolean {
  return /^wss?:/i.test(url);
}

/** Runs a byte-stream protocol on the socket itself, or inside WebSocket frames for `ws:` and `wss:` URLs. */
export function tcpOrWebSocket<Options>(
  protocol: ProtocolFactory<Options>,
  subprotocols: readonly string[] = [],
): ProtocolFactory<Options> {
  return (host) => {
    const { url } = host.settings;
    if (!url.some(isWebSocketUrl)) return protocol(host);
    if (!url.every(isWebSocketUrl)) throw new Error('target.url mixes WebSocket and TCP URLs: use one kind');
    return overWebSocket(protocol, { byteStream: true, subprotocols })(host);
  };
}
