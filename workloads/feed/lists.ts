import type { Redis } from 'ioredis';
import { KEPT_MS, type ListChange } from './page.ts';
import { PackedReferences, pack, REFERENCE_BYTES, type Reference } from './references.ts';

/** How far back a pull or a scan reads in each author's outbox. */
const OUTBOX_POSTS = 100;
/** Redis does nothing else while a script runs, so a large audience is pushed to in parts. */
const LISTS_PER_PUSH = 1000;

const LIST_PREFIX = 'list:';

const SCRIPTS = {
  joinTails: `
    local parts = {}
    for i, key in ipairs(KEYS) do parts[i] = redis.call('GETRANGE', key, ARGV[1], '-1') end
    return table.concat(parts)`,
  // A list that nobody opens expires whole, by which time its reader is due a scan.
  // Readers come as one string, since the client's cost is for each argument.
  pushToLists: `
    local writes = 0
    for reader in string.gmatch(ARGV[1], '%d+') do
      local key = '${LIST_PREFIX}' .. reader
      if redis.call('APPEND', key, ARGV[2]) == ${REFERENCE_BYTES} then redis.call('PEXPIRE', key, '${KEPT_MS}') end
      writes = writes + 1
    end
    return writes`,
  changeList: `
    local offsets = string.gmatch(ARGV[1], '%d+')
    for at = 1, #ARGV[2], ${REFERENCE_BYTES} do
      redis.call('SETRANGE', KEYS[1], offsets(), ARGV[2]:sub(at, at + ${REFERENCE_BYTES - 1}))
    end
    if #ARGV[3] > 0 then redis.call('APPEND', KEYS[1], ARGV[3]) end
    if ARGV[4] ~= '0' then redis.call('SET', KEYS[1], redis.call('GETRANGE', KEYS[1], ARGV[4], '-1')) end
    redis.call('PEXPIRE', KEYS[1], '${KEPT_MS}')
    redis.call('SET', KEYS[2], ARGV[5])`,
};

type Script<Reply> = (keyCount: number, keys: string[], ...values: (string | number | Buffer)[]) => Promise<Reply>;

interface ScriptedRedis extends Redis {
  joinTailsBuffer: Script<Buffer>;
  pushToLists: Script<number>;
  changeList: Script<null>;
}

const listKey = (reader: number): string => LIST_PREFIX + reader;
const outboxKey = (author: number): string => `outbox:${author}`;
const lastOpenKey = (reader: number): string => `opened:${reader}`;

const NOTHING = Buffer.alloc(0);

/**
 * Each reader's list and each author's outbox, with the newest reference last. Each is one Redis string, which is read
 * as one copy, where a Redis list would cost both ends something for each element.
 */
export class Lists {
  readonly #redis: ScriptedRedis;

  constructor(redis: Redis) {
    for (const [name, lua] of Object.entries(SCRIPTS)) redis.defineCommand(name, { lua });
    this.#redis = redis as ScriptedRedis;
  }

  /** `lastOpenMs` is 0 for a reader who has never opened. */
  async read(reader: number): Promise<{ list: PackedReferences; lastOpenMs: number }> {
    const [list, lastOpen] = await this.#redis.mgetBuffer(listKey(reader), lastOpenKey(reader));
    return { list: new PackedReferences(list ?? NOTHING), lastOpenMs: Number(lastOpen?.toString() ?? 0) };
  }

  async pull(authors: readonly number[]): Promise<PackedReferences> {
    if (authors.length === 0) return new PackedReferences(NOTHING);
    const keys = authors.map(outboxKey);
    return new PackedReferences(await this.#redis.joinTailsBuffer(keys.length, keys, -OUTBOX_POSTS * REFERENCE_BYTES));
  }

  async addToOutbox(author: number, reference: Reference): Promise<void> {
    await this.#redis.append(outboxKey(author), pack([reference]));
  }

  /** Gives how many lists Redis wrote to. */
  async push(readers: readonly number[], reference: Reference): Promise<number> {
    let writes = 0;
    for (let from = 0; from < readers.length; from += LISTS_PER_PUSH) {
      const part = readers.slice(from, from + LISTS_PER_PUSH).join();
      writes += await this.#redis.pushToLists(0, [], part, pack([reference]));
    }
    return writes;
  }

  /** Only one open of a reader may be between `read` and this, since the change holds indexes. */
  async saveOpen(reader: number, { replaced, appended, droppedFromHead }: ListChange, atMs: number): Promise<void> {
    await this.#redis.changeList(
      2,
      [listKey(reader), lastOpenKey(reader)],
      replaced.map(([index]) => index * REFERENCE_BYTES).join(),
      pack(replaced.map(([, reference]) => reference)),
      pack(appended),
      droppedFromHead * REFERENCE_BYTES,
      atMs,
    );
  }
}
