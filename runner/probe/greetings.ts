/** What a server of each protocol says first, or says to a client that does not speak it. */
const SIGNS: Readonly<Record<string, RegExp>> = {
  'socket.io': /^0\{"sid":|^HTTP\S* 400 .*(Transport unknown|Unsupported protocol version)/s,
  'graphql-ws':
    /"type": ?"connection_ack"|^closed (4406\b.*subprotocol|4408\b.*initiali[sz]ation|4400\b.*invalid message)/i,
  stomp: /^(CONNECTED|ERROR)\r?\n[\w-]+:/,
  phoenix: /"phx_(reply|error|close)"/,
  actioncable: /^\{"type":"(welcome"|ping","message":\d+)\}$|"type":"confirm_subscription"/,
  // biome-ignore lint/suspicious/noControlCharactersInRegex: SignalR ends each record with this one
  signalr: /^\{("type":[1-7]\b.*|"error":".*handshake.*)?\}\x1e/i,
  centrifugo: /^\{("id":\d+,)?"connect":\{"client":|^\{"push":\{"channel":|^closed (3501\b.*bad request|3502\b.*stale)/,
  pusher: /^\{"event": ?"pusher(_internal)?:/,
  nats: /^INFO \{.*"server_id"/,
};

/** Advice, if what a server said or closed with is of another protocol than the one that the scenario names. */
export function protocolAdvice(text: string, protocol: string | undefined): string | undefined {
  const name = Object.keys(SIGNS).find((candidate) => SIGNS[candidate]!.test(text.slice(0, 1000)));
  return name === undefined || name === protocol || protocol === undefined
    ? undefined
    : `The server may speak ${name}: if so, set target.protocol to ${name}.`;
}
