/** Chooses what a gateway serves through: a native uWebSockets.js if one loads, and otherwise `ws`. */

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type * as UWebSockets from '@trufflesuite/uws-js-unofficial';
import { messageOf } from '../contract/errors.ts';
import type { Listen } from './server.ts';
import { listenOnUWebSockets } from './uwebsockets-server.ts';

/** Its makers publish it on GitHub only, so it is there only if the user has installed it. */
const MAKERS_PACKAGE = 'uWebSockets.js';
const REGISTRY_PACKAGE = '@trufflesuite/uws-js-unofficial';
const INSTALL_COMMAND = 'npm install github:uNetworking/uWebSockets.js#v20.55.0';

export interface ServerBuild {
  /** The package, its version, and whether it is native or JavaScript. */
  readonly name: string;
  /** The native module, if one loaded. */
  readonly uws?: typeof UWebSockets;
  /** If none loaded, one line for the user that says how to get one. */
  readonly notice?: string;
  readonly listen: Listen;
}

export function chooseServerBuild(require: NodeJS.Require = createRequire(import.meta.url)): ServerBuild {
  function native(name: string, module: string, manifest: string): ServerBuild {
    const uws: typeof UWebSockets = require(module);
    const listen: Listen = (options) => listenOnUWebSockets(uws, options);
    return { name: `${name} ${require(manifest).version} (native)`, uws, listen };
  }

  let makersMain: string | undefined;
  let problem = `No native uWebSockets.js is installed for Node ${process.versions.node}`;
  try {
    makersMain = require.resolve(MAKERS_PACKAGE);
    return native(MAKERS_PACKAGE, makersMain, join(dirname(makersMain), 'package.json'));
  } catch (error) {
    if (makersMain) problem = `The installed uWebSockets.js cannot load (${messageOf(error).replace(/\s+/g, ' ')})`;
  }
  try {
    // The package's entry point is passed over, since it falls back to an imitation on an old copy of `ws`.
    const binary = `${REGISTRY_PACKAGE}/binaries/uws_${process.platform}_${process.arch}_${process.versions.modules}.node`;
    return native(REGISTRY_PACKAGE, binary, `${REGISTRY_PACKAGE}/package.json`);
  } catch {
    return {
      name: `ws ${require('ws/package.json').version} (JavaScript)`,
      notice: `${problem}, so the gateways use the slower ws. To get the native build, run this where Grandstand is installed: ${INSTALL_COMMAND}`,
      listen: async (options) => (await import('./ws-server.ts')).listenOnWs(options),
    };
  }
}
