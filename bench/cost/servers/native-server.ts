import { chooseServerBuild } from '../../../gateways/server-build.ts';

export function nativeServer(): NonNullable<ReturnType<typeof chooseServerBuild>['uws']> {
  const { name, uws } = chooseServerBuild();
  if (uws !== undefined) return uws;
  throw new Error(
    `The benchmark needs a native uWebSockets.js, not ${name}. Run it on Node 20, and give this Node as --client-node.`,
  );
}
