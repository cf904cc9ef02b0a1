import { expect, test } from 'vitest';
import { protocolAdvice } from './greetings.ts';

test.each([
  ['socket.io', '0{"sid":"lv_VI97HAXpY6yYWAAAC","upgrades":[],"pingInterval":25000}'],
  ['socket.io', 'HTTP/1.1 400 Bad Request Transport unknown'],
  ['graphql-ws', 'closed 4406: Subprotocol not acceptable'],
  ['graphql-ws', '{"type":"connection_ack"}'],
  ['stomp', 'CONNECTED\nversion:1.2\n\n\0'],
  ['phoenix', '["1","1","room:1","phx_reply",{"status":"ok"}]'],
  ['actioncable', '{"type":"welcome"}'],
  ['actioncable', '{"type":"ping","message":1700000000}'],
  ['signalr', '{}\x1e'],
  ['signalr', '{"error":"Handshake was canceled."}\x1e'],
  ['centrifugo', '{"id":1,"connect":{"client":"c1","ping":25}}'],
  ['centrifugo', 'closed 3501: bad request'],
  ['pusher', '{"event":"pusher:connection_established","data":"{}"}'],
  ['nats', 'INFO {"server_id":"N1","version":"2.9.10"}\r\n'],
])('a greeting of %s is named, unless the scenario names it', (name, said) => {
  expect(protocolAdvice(said, 'websocket')).toContain(`target.protocol to ${name}.`);
  expect(protocolAdvice(said, name)).toBeUndefined();
});

test.each(['{"type":"welcome","id":1}', '{}', 'ERROR no such room', 'closed 4401: expired'])(
  '%s is of no protocol',
  (said) => {
    expect(protocolAdvice(said, 'websocket')).toBeUndefined();
  },
);
