import type { Redis } from 'ioredis';
import { KEPT_MS, type ListChange } from './page.ts';
import { pack, REFERENCE_BYTES, type Reference, unpack } from './references.ts';

/** How far back a pull or a scan reads in each author's outbox. */
const OUTBOX_POSTS = 100;
/** Redis does nothing else while a script runs, so a large audience is pushed to in parts. */
const LISTS_PER_PUSH = 1000;

/** References travel joined into one string, since the client's cost is for each element and not for each byte. */
const SCRIPTS = {
  joinLists: `
    local parts = {}
    for i, key in ipairs(KEYS) do parts[i] = table.concat(redis.call('LRANGE', key, ARGV[1], -1)) end
    return table.concat(parts)`,
  // A list that nobody opens expires whole, by which time its reader is due a scan.
  pushToLists: `
    for _, key in ipairs(KEYS) do
      if redis.call('RPUSH', key, ARGV[1]) == 1 then redis.call('PEXPIRE', key, ${KEPT_MS}) end
    end
    return #KEYS`,
  changeList: `
    local function nth(joined, n) return joined:sub((n - 1) * ${REFERENCE_BYTES} + 1, n * ${REFERENCE_BYTES}) end
    for n, index in ipairs(cjson.decode(ARGV[1])) do redis.call('LSET', KEYS[1], index, nth(ARGV[2], n)) end
    local appended = {}
    for n = 1, #ARGV[3] / ${REFERENCE_BYTES} do appended[n] = nth(ARGV[3], n) end
    if #appended > 0 then redis.call('RPUSH', KEYS[1], unpack(appended)) end
    redis.call('LTRIM', KEYS[1], ARGV[4], -1)
    redis.call('PEXPIRE', KEYS[1], ${KEPT_MS})
    redis.call('SET', KEYS[2], ARGV[5])`,
};

type Script<Reply> = (keyCount: number, keys: string[], ...values: (string | number | Buffer)[]) => Promise<Reply>;

interface ScriptedRedis extends Redis {
  joinListsBuffer: Script<Buffer>;
  pushToLists: Script<number>;
  changeList: Script<null>;
}

const listKey = (reader: number): string => `list:${reader}`;
const outboxKey = (author: number): string => `outbox:${author}`;
const lastOpenKey = (reader: number): string => `opened:${reader}`;

/** Each reader's list and each author's outbox, as Redis lists of references with the newest last. */
export class Lists {
  readonly #redis: ScriptedRedis;

  constructor(redis: Redis) {
    for (const [name, lua] of Object.entries(SCRIPTS)) redis.defineCommand(name, { lua });
    this.#redis = redis as ScriptedRedis;
  }

  async read(reader: number): Promise<Reference[]> {
    return unpack(await this.#redis.joinListsBuffer(1, [listKey(reader)], 0));
  }

  async pull(authors: readonly number[]): Promise<Reference[]> {
    if (authors.length === 0) return [];
    return unpack(await this.#redis.joinListsBuffer(authors.length, authors.map(outboxKey), -OUTBOX_POSTS));
  }

  /** 0 for a reader who has never opened. */
  async lastOpenMs(reader: number): Promise<number> {
    return Number(await this.#redis.get(lastOpenKey(reader)));
  }

  async addToOutbox(author: number, reference: Reference): Promise<void> {
    await this.#redis.rpush(outboxKey(author), pack([reference]));
  }

  /** Gives how many lists Redis wrote to. */
  async push(readers: readonly number[], reference: Reference): Promise<number> {
    let writes = 0;
    for (let from = 0; from < readers.length; from += LISTS_PER_PUSH) {
      const keys = readers.slice(from, from + LISTS_PER_PUSH).map(listKey);
      writes += await this.#redis.pushToLists(keys.length, keys, pack([reference]));
    }
    return writes;
  }

  /** Only one open of a reader may be between `read` and this, since the change holds indexes. */
  async saveOpen(reader: number, { replaced, appended, droppedFromHead }: ListChange, atMs: number): Promise<void> {
    await this.#redis.changeList(
      2,
      [listKey(reader), lastOpenKey(reader)],
      JSON.stringify(replaced.map(([index]) => index)),
      pack(replaced.map(([, reference]) => reference)),
      pack(appended),
      droppedFromHead,
      atMs,
    );
  }
}
