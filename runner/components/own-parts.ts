import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { DeclaredComponent, DeclaredParts } from '../../contract/component-schema.ts';
import { StartError } from '../../contract/errors.ts';
import type { FaultSubjects } from '../../faults/plan-faults.ts';
import { compileTemplate } from '../../loadgen/template.ts';
import { logTo } from '../outputs/log-file.ts';
import type { TargetContext } from '../targets/target.ts';
import { faultHostOf } from '../targets/target-faults.ts';
import { CommandedComponent } from './commanded-component.ts';
import { ScrubbedLog } from './component-log.ts';
import { ComponentProcess } from './component-process.ts';
import { componentsIn, DRIVING_KEYS, ownCatalog, validAddress } from './declared-parts.ts';
import { PartsRecord } from './parts-record.ts';
import { folderOf, requirePrograms } from './programs.ts';
import { connectionsPerProcess, ProxyLink } from './proxy-link.ts';
import { ReadyUrl } from './readiness.ts';

/** The components and proxies that a scenario declares. */
export class OwnParts {
  readonly record: PartsRecord = new PartsRecord();
  /** The components that have `run`. */
  readonly processes: ComponentProcess[] = [];
  readonly #proxies: ProxyLink[] = [];
  readonly #components: (ComponentProcess | CommandedComponent)[] = [];
  readonly #readyUrls: Map<string, ReadyUrl> = new Map();
  readonly #logs: ScrubbedLog[] = [];
  readonly #declared: DeclaredParts;
  readonly #context: TargetContext;
  /** What to tell the user if the run cannot start after a component has died. */
  #firstCrash: string | undefined;
  #tempDir: string | undefined;

  constructor(declared: DeclaredParts, context: TargetContext) {
    this.#declared = declared;
    this.#context = context;
  }

  get faultSubjects(): FaultSubjects {
    return { catalog: ownCatalog(this.#declared), components: this.#components, links: this.#proxies };
  }

  /** Opens the proxies, then each component once the one before it is ready, and then does the rest. */
  async openFor<Value>(rest: () => Promise<Value>): Promise<Value> {
    try {
      requirePrograms(this.#declared, this.#context.file);
      await this.#openProxies();
      for (const { name, declared } of componentsIn(this.#declared)) {
        await this.#openComponent(name, this.#filled(declared));
        this.#context.signal?.throwIfAborted();
      }
      return await rest();
    } catch (error) {
      const crash = this.#firstCrash;
      await this.close();
      throw crash !== undefined && error instanceof StartError ? new StartError(`${error.message}\n${crash}`) : error;
    }
  }

  /**
   * The run cannot see the end of a component that it did not start, or of a server whose parent lives on. So it asks
   * each `ready` once the load is over. It stops at the first that is down, since later ones may only depend on that.
   */
  async noteAnyDown(): Promise<void> {
    const { logDir, redact } = this.#context;
    for (const component of this.#components) {
      if (!component.shouldServe) return;
      const why = await this.#readyUrls.get(component.name)?.whyDown();
      if (why === undefined) continue;
      // One whose process has ended in the meantime has been noted already.
      if (component.shouldServe) this.record.onCrash(component.name, 'was found to be down');
      logTo(join(logDir, `${component.name}.log`), redact)(`[At the end of the run, ${component.name} ${why}.]`);
      return;
    }
  }

  async close(): Promise<void> {
    for (const component of this.processes.toReversed()) await component.close('SIGTERM');
    await Promise.all(this.#proxies.map((proxy) => proxy.close()));
    for (const log of this.#logs.splice(0)) log.close();
  }

  async #openProxies(): Promise<void> {
    const { supervisor, machine } = this.#context;
    const mostConnections = connectionsPerProcess(machine.openFiles);
    await Promise.all(
      Object.entries(this.#declared.proxies ?? {}).map(([name, { listen, to }]) => {
        const proxy = new ProxyLink(name, supervisor, (report) => this.record.onProxyReport(name, report));
        this.#proxies.push(proxy);
        this.record.generatorPids.push(proxy.pid);
        return proxy.open({ listen: validAddress(listen), to: validAddress(to), mostConnections });
      }),
    );
  }

  async #openComponent(name: string, declared: DeclaredComponent): Promise<void> {
    const { supervisor, logDir, file, redact, signal, shown } = this.#context;
    const ready = new ReadyUrl(name, declared, signal);
    this.#readyUrls.set(name, ready);
    const cwd = folderOf(declared, file);
    const [program, ...args] = declared.run ?? [];
    if (program === undefined) {
      await ready.require().catch((error: Error) => {
        throw new StartError(`${error.message} It has no run command, so it must be up before the run.`);
      });
      if (DRIVING_KEYS.some((key) => declared[key])) await supervisor.faultExecutor.start();
      const host = { ...faultHostOf(this.#context), cwd, env: declared.env };
      const blanked = this.#filled((shown as DeclaredParts).components?.[name] ?? {});
      this.#components.push(new CommandedComponent({ name, declared, shown: blanked, ready, host }));
      return;
    }

    if (await ready.answers())
      throw new StartError(
        `Something already answers at components.${name}.ready, so the run would test that in place of ${name}. Stop it, or use another port.`,
      );
    mkdirSync(logDir, { recursive: true });
    const log = new ScrubbedLog(logDir, name, join(supervisor.scratchDir(), 'output'), redact);
    this.#logs.push(log);
    const env = { ...process.env, ...declared.env };
    const component = new ComponentProcess({
      name,
      log,
      spawn: (logFd) => supervisor.spawnFamily(program, args, { cwd, env, stdio: ['ignore', logFd, logFd] }),
      ready: (_child, givenUp) => ready.wait(givenUp),
      readyWithinMs: ready.withinMs,
      resumed: () => ready.require(),
      onCrash: (_name, how, logTail) => {
        this.#firstCrash ??= `Before that, ${name} ${how}.${logTail}`;
        this.record.onCrash(name, how);
      },
    });
    this.processes.push(component);
    this.#components.push(component);
    await component.start();
  }

  /** The value with the placeholders of all its texts filled in. */
  #filled<Value>(value: Value): Value {
    const { runId, supervisor } = this.#context;
    const placeholders = { runId: () => runId, tempDir: () => (this.#tempDir ??= supervisor.scratchDir()) };
    return JSON.parse(JSON.stringify(value), (_key, part) =>
      typeof part === 'string' ? compileTemplate(part, 'none', placeholders)(undefined) : part,
    );
  }
}
