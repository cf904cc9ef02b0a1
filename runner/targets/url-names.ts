const hostOf = (url: unknown): string | undefined => /\/\/(?:[^/?#]*@)?([^/?#]+)/.exec(String(url))?.[1];
const withoutPort = (host: string | undefined): string | undefined => host?.replace(/:(?:\d+|\$\{\w+\})$/, '');

/**
 * Names each of a target's URLs by its host and port. One whose host came from the environment, or is shared, is known
 * only by its place in the list. A port is no secret, wherever it came from.
 */
export function nameUrls(urls: readonly string[], shownTarget: unknown): string[] {
  const shownUrls = [(shownTarget as { url?: unknown }).url].flat();
  const hosts = urls.map((url, index) => {
    const host = hostOf(url);
    return withoutPort(host) === withoutPort(hostOf(shownUrls[index])) ? host : undefined;
  });
  return hosts.map((host, index) =>
    host !== undefined && hosts.indexOf(host) === hosts.lastIndexOf(host) ? host : `url-${index + 1}`,
  );
}
