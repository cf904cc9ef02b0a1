/** An environment in which these names have these addresses, and no other name under .test has any. */
export function withNames(names: Record<string, string[]>) {
  const code = `import dns from 'node:dns';
    const names = ${JSON.stringify(names)}, { lookup } = dns.promises;
    dns.promises.lookup = async (name, options) => {
      if (!name.endsWith('.test')) return lookup(name, options);
      if (!names[name]) throw Object.assign(new Error('no such name'), { code: 'ENOTFOUND' });
      return names[name].map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
    };`;
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` };
}
