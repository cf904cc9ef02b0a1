import { unescape as decodePercents } from 'node:querystring';
import { UsageError } from '../../contract/errors.ts';

/** Where a run's metrics are pushed. */
export interface PushAddress {
  /** With no credentials, and with any prefix that the Pushgateway is served under. */
  readonly baseUrl: string;
  /** `user:password`. */
  readonly auth: string | undefined;
  /** The group that the URL names, if it does. */
  readonly group: { readonly jobName: string; readonly groupings: Record<string, string> } | undefined;
}

const GROUP_PATH = /\/metrics(?:\/job\/(.*))?$/;

/** Throws a `UsageError`, which never quotes the text, since a mistyped URL may hold a password anywhere. */
export function readPushAddress(text: string): PushAddress {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol))
    throw new UsageError('--pushgateway: expected a URL such as http://127.0.0.1:9091');
  if (url.search || url.hash || /@(?!base64\/)/.test(url.pathname))
    throw new UsageError('--pushgateway: the URL takes no query. In a password, write / ? and # as %2F %3F and %23.');
  const path = url.pathname.replace(/\/+$/, '');
  const [jobName, ...labels] = GROUP_PATH.exec(path)?.[1]?.split('/').map(decodePercents) ?? [];
  if (labels.length % 2 === 1 || path.endsWith('/metrics/job') || [jobName, ...labels].includes(''))
    throw new UsageError('--pushgateway: a group is written /metrics/job/NAME, with /LABEL/VALUE for each label.');
  const pairs = labels.flatMap((label, at) => (at % 2 === 0 ? [[label, labels[at + 1]]] : []));
  return {
    baseUrl: url.origin + path.replace(GROUP_PATH, ''),
    auth: url.username || url.password ? decodePercents(`${url.username}:${url.password}`) : undefined,
    group: jobName === undefined ? undefined : { jobName, groupings: Object.fromEntries(pairs) },
  };
}
