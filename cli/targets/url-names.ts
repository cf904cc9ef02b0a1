/** A URL that came from the environment, in whole or in part, is known only by its place in the list. */
export function nameUrls(urls: readonly string[], shown: unknown): string[] {
  const hosts = urls.map((url, index) => {
    const host = /\/\/(?:[^/?#]*@)?([^/?#]+)/.exec(url)?.[1];
    return host !== undefined && JSON.stringify(shown).includes(host) ? host : `url-${index + 1}`;
  });
  return hosts.map((host, index) => (hosts.indexOf(host) === hosts.lastIndexOf(host) ? host : `url-${index + 1}`));
}
