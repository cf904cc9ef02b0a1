// Clients subscribe to a match's scores by WebSocket. The mutation "post", sent by HTTP or WebSocket, goes to all of them.
import { EventEmitter, on } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { buildSchema, graphql } from 'graphql';
import { useServer } from 'graphql-ws/use/ws';
import { WebSocketServer } from 'ws';

const schema = buildSchema(`
  type Score { seq: Int!, ts: Float! }
  input ScoreInput { seq: Int!, ts: Float! }
  type Query { ready: Boolean }
  type Mutation { post(match: String!, score: ScoreInput!): Boolean }
  type Subscription { score(match: String!): Score }
`);

const matches = new EventEmitter().setMaxListeners(0);
const mutation = { post: ({ match, score }) => matches.emit(`match ${match}`, { score }) };
const subscription = {
  async *score({ match }) {
    for await (const [event] of on(matches, `match ${match}`)) yield event;
  },
};

const http = createServer(async (request, response) => {
  const { query = '', variables } = (await json(request).catch(() => undefined)) ?? {};
  const result = await graphql({ schema, source: String(query), variableValues: variables, rootValue: mutation });
  response.writeHead(result.errors ? 400 : 200, { 'content-type': 'application/json' }).end(JSON.stringify(result));
});

useServer({ schema, roots: { mutation, subscription } }, new WebSocketServer({ server: http, path: '/graphql' }));
http.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 4000), backlog: 4096 });
