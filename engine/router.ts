import type { IncomingMessage, OutgoingHttpHeaders, RequestListener } from 'node:http';
import { messageOf } from '../contract/errors.ts';
import { parseOrReject } from '../stack-api/requests.ts';
import type { Route } from '../stack-api/service.ts';
import { Rejection } from '../stack-api/workload.ts';
import { readJson } from './request-body.ts';

/** A reply that is ready to be sent as it stands. */
export class Answer {
  readonly body: string | Buffer;
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;

  constructor(body: string | Buffer, status: number = 200, headers: OutgoingHttpHeaders = {}) {
    this.body = body;
    this.status = status;
    this.headers = headers;
  }
}

export function failure(error: unknown, headers?: OutgoingHttpHeaders): Answer {
  if (!(error instanceof Rejection)) console.error(error);
  const { field, status } = error instanceof Rejection ? error : { field: 'engine', status: 500 };
  return new Answer(JSON.stringify({ field, error: messageOf(error) }), status, headers);
}

/** A service's HTTP API. Every failure is answered with `{ field, error }`. */
export class Router {
  readonly #resources = new Map<string, { pattern: RegExp; routes: Map<string, Route> }>();

  add(method: string, path: string, route: Route): void {
    const pattern = new RegExp(`^${path.replace(/[^\w/:]/g, '\\$&').replace(/:(\w+)/g, '(?<$1>[^/]*)')}$`);
    const resource = this.#resources.get(path) ?? { pattern, routes: new Map() };
    resource.routes.set(method, route);
    this.#resources.set(path, resource);
  }

  readonly listener: RequestListener = async (request, response) => {
    const { status, body, headers } = await this.#answer(request).catch(failure);
    response.writeHead(status, {
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(body),
      ...headers,
    });
    response.end(body);
  };

  async #answer(request: IncomingMessage): Promise<Answer> {
    const { url = '', method = '' } = request;
    const [path = ''] = url.split('?', 1);
    for (const { pattern, routes } of this.#resources.values()) {
      const match = pattern.exec(path);
      if (match === null) continue;
      const route = routes.get(method);
      if (route === undefined) {
        const allow = [...routes.keys()].join(', ');
        return failure(new Rejection('method', `This path takes ${allow}.`, 405), { allow });
      }
      const value = await route({
        params: match.groups ?? {},
        query: new URLSearchParams(url.slice(path.length)),
        body: async (schema) => parseOrReject(schema, await readJson(request)),
      });
      return value instanceof Answer ? value : new Answer(JSON.stringify(value ?? null));
    }
    const paths = [...this.#resources.keys()].join(', ');
    throw new Rejection('path', `There is nothing at ${path}. The paths are ${paths}.`, 404);
  }
}
