import { type Decoder, defineScenario, type StateCheck } from 'grandstand';

interface Bid {
  lot: number;
  price: number;
}

const origin = `http://127.0.0.1:${process.env.PORT ?? 8090}`;

/** A message is not JSON, but "sequence|time|lot|price". Anything else is chatter. */
const decode: Decoder = (message) => {
  const [sequence, sentAt, lot, price] = message.toString().split('|').map(Number);
  return price === undefined ? [] : [{ sequence, sentAt, data: { lot, price } }];
};

/** What a viewer shows: the price of each lot. At the end it must equal a fresh snapshot. */
const state: StateCheck<number[], Bid> = {
  fromSnapshot: (snapshot) => (snapshot as { prices: number[] }).prices,
  apply: (prices, { lot, price }) => prices.with(lot, price),
};

export default defineScenario({
  description: 'A text feed with its own decoder, a snapshot, and a check of what each viewer ends up showing.',
  duration: '20s',
  target: {
    protocol: 'sse',
    url: `${origin}/live`,
    snapshot: { url: `${origin}/prices`, sequence: 'through' },
    decode,
    state,
  },
  publish: {
    url: `${origin}/bids`,
    headers: { 'content-type': 'text/plain' },
    body: '{{sentAt}}',
    ack: { sequence: 'sequence' },
    rate: '2/s',
  },
  viewers: [
    { name: 'steady', count: 3000, over: '5s' },
    { name: 'burst', count: 2000, at: '10s', over: '3s' },
  ],
  budgets: ['deliveryAge.p99 < 1s', 'joinTime.p99 < 2s'],
});
