import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { call } from '../../loadgen/http/call.ts';
import { isSuccess } from '../../loadgen/http/status.ts';
import { type HttpServer, NOT_FOUND, type Reply, serveHttp } from '../../runner/http-server.ts';
import { PACKAGE_ROOT } from '../../runner/package-root.ts';
import { GATEWAY_PATHS, SNAPSHOT_HEADERS } from '../../stack-api/wire.ts';
import { SCOREBOARD_CSS, scoreboardHtml } from '../../workloads/match/scoreboard/page.ts';
import { LOOPBACK } from '../processes/ports.ts';
import { ANSWER_WITHIN_MS, type PageSettings, SETTINGS_PATH } from './page-settings.ts';

const SCRIPT_PATH = '/stack/scoreboard/browser-main.js';
const STYLE_PATH = '/scoreboard.css';
/** The page runs the package's own built modules. The only dot allowed is the extension's, so no path can leave dist/. */
const MODULE_PATH =
  /^\/(stack\/scoreboard|stack-api|contract|loadgen\/sync|workloads\/match(\/scoreboard)?)\/[a-z-]+\.js$/;
/** An open page finds a restarted system only if that has the same port. */
const USUAL_PORT = 8480;

export interface ScoreboardOptions {
  /** Left out, it is `USUAL_PORT`, or any free port if that one is taken. */
  readonly port: number | undefined;
  readonly topic: string;
  /** Asked for each request, since the port is taken before the gateways start. */
  gateways(): readonly { readonly name: string; readonly url: string }[];
}

async function relaySnapshot(request: IncomingMessage, gatewayUrl: string): Promise<Reply> {
  const names = [SNAPSHOT_HEADERS.topic, SNAPSHOT_HEADERS.atLeast];
  const headers = Object.fromEntries(names.map((name) => [name, String(request.headers[name] ?? '')]));
  const { status, body, failure } = await call(gatewayUrl + GATEWAY_PATHS.snapshot, {
    headers,
    timeoutMs: ANSWER_WITHIN_MS,
  });
  if (failure !== undefined) return { status: 502, type: 'text/plain', body: 'The gateway did not answer.\n' };
  return { status, type: isSuccess(status) ? 'application/json' : 'text/plain', body: body.toString() };
}

/** Serves the live scoreboard on loopback. Throws a `StartError` if the given port is taken. */
export function serveScoreboard({ port, topic, gateways }: ScoreboardOptions): Promise<HttpServer> {
  const snapshotPath = (name: string): string => `/${name}${GATEWAY_PATHS.snapshot}`;
  const systemId = randomUUID();
  const settings = (): PageSettings => ({
    systemId,
    topic,
    gateways: gateways().map(({ name, url }) => ({
      name,
      streamUrl: url.replace(/^http/, 'ws') + GATEWAY_PATHS.stream,
      snapshotPath: snapshotPath(name),
    })),
  });
  async function answer(path: string, request: IncomingMessage): Promise<Reply> {
    if (gateways().length === 0) return { status: 503, type: 'text/plain', body: 'The system is starting.\n' };
    if (path === '/') return { type: 'text/html', body: scoreboardHtml(SCRIPT_PATH, STYLE_PATH) };
    if (path === STYLE_PATH) return { type: 'text/css', body: SCOREBOARD_CSS };
    if (path === SETTINGS_PATH) return { type: 'application/json', body: JSON.stringify(settings()) };
    const gateway = gateways().find(({ name }) => path === snapshotPath(name));
    if (gateway) return relaySnapshot(request, gateway.url);
    if (!MODULE_PATH.test(path)) return NOT_FOUND;
    return readFile(new URL(`dist${path}`, PACKAGE_ROOT), 'utf8').then(
      (body) => ({ type: 'text/javascript', body }),
      () => NOT_FOUND,
    );
  }
  const serveOn = (port: number): Promise<HttpServer> => serveHttp('The scoreboard', { host: LOOPBACK, port }, answer);
  return port === undefined ? serveOn(USUAL_PORT).catch(() => serveOn(0)) : serveOn(port);
}
