import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOOPBACK } from '../../../stack/processes/ports.ts';
import { type Client, type Job, STAY_SECONDS } from './client.ts';
import { findProgram, versionFrom } from './programs.ts';

const program = findProgram('tsung');

/** One node needs no epmd and no port of its own. Schedulers that spin while idle would be charged for waiting. */
const ERLANG_FLAGS = '-start_epmd false -dist_listen false +sbwt none +sbwtdcpu none +sbwtdio none';

/** It binds each socket before it connects, so each process needs a source address of its own to have enough ports. */
function configOf({ cell, server, index, viewers, joinOverMs }: Job): string {
  const dtd = join(realpathSync(program ?? ''), '../../share/tsung/tsung-1.0.dtd');
  if (!existsSync(dtd)) throw new Error(`has no ${dtd}`);
  const hasTopics = cell.topics > 1;
  const pickTopic = `<setdynvars sourcetype="random_number" start="1" end="${cell.topics}"><var name="n"/></setdynvars>`;
  return `<?xml version="1.0"?>
<!DOCTYPE tsung SYSTEM "${dtd}">
<tsung loglevel="error">
  <clients><client host="localhost" use_controller_vm="true" maxusers="${viewers + 1}"><ip value="127.0.0.${index + 1}"/></client></clients>
  <servers>${server.ports.map((port) => `<server host="${LOOPBACK}" port="${port}" type="${cell.tls ? 'ssl' : 'tcp'}"/>`).join('')}</servers>
  <load>
    <arrivalphase phase="1" duration="${STAY_SECONDS}" unit="second">
      <users maxnumber="${viewers}" arrivalrate="${Math.ceil((1000 * viewers) / joinOverMs)}" unit="second"/>
    </arrivalphase>
  </load>
  <options><option name="ssl_reuse_sessions" value="false"/></options>
  <sessions>
    <session name="viewer" probability="100" type="ts_websocket" bidi="true">
      ${hasTopics ? pickTopic : ''}
      <request subst="${hasTopics}"><websocket type="connect" path="/live/topic-${hasTopics ? '%%_n%%' : 1}"/></request>
      <thinktime value="${STAY_SECONDS}"/>
    </session>
  </sessions>
</tsung>
`;
}

/** It only receives: it parses no message, and so checks no age and no sequence. */
export const tsung: Client = {
  find: () =>
    program ? { version: versionFrom(program, '-v') } : { missing: 'apt-get install --no-install-recommends tsung' },

  cannot(cell) {
    if (cell.storm) return 'a session that is only listening does not reconnect';
    return cell.snapshots ? 'its users cannot share a pool of HTTP connections' : undefined;
  },

  prepare(job) {
    writeFileSync(join(job.dir, 'tsung.xml'), configOf(job));
    const leadSeconds = `${Math.ceil(job.leadMs / 1000)}`;
    return {
      argv: [program ?? '', '-n', '-w', leadSeconds, '-f', 'tsung.xml', '-l', job.dir, 'start'],
      env: { HOME: job.dir, ERL_FLAGS: ERLANG_FLAGS },
    };
  },
};
