import { ALL_TIME } from './facts.ts';
import { SECONDS, TOP } from './standing.ts';

/** The last position of the log that Redis has. It is lost with the boards, which is how a loss is noticed. */
export const THROUGH_KEY = 'through';

/** Both scripts take the shards, their width and the position that Redis must have, and give nil if it is behind. */
const PRELUDE = `
  local shards, shardPoints = tonumber(ARGV[1]), tonumber(ARGV[2])
  local through = tonumber(redis.call('GET', '${THROUGH_KEY}') or 0)
  if through < tonumber(ARGV[3]) then return false end
  local function key(board, shard) return 'board:' .. board .. ':' .. shard end`;

/**
 * Applies one batch, and gives five values for each run: whether it counts, then the player's rank and member score on
 * the all-time board and on the weekly one. Where no answer is wanted it looks up only the ranks of changes. Member scores stay strings, since Lua prints only 14 digits of a number.
 */
export const applyScript = (placeLua: string): string => `${PRELUDE}
  local position, answers = ARGV[4], ARGV[6] == 'answers'
  local function shardOf(value)
    return math.min(shards - 1, math.floor(math.floor(tonumber(value) / ${SECONDS}) / shardPoints))
  end
  local function erase(board, player)
    for shard = 0, shards - 1 do redis.call('ZREM', key(board, shard), player) end
  end
  local function place(board, player, value) ${placeLua} end
  local function rankOf(board, player)
    local above = 0
    for shard = shards - 1, 0, -1 do
      local rank = redis.call('ZREVRANK', key(board, shard), player)
      if rank then return above + rank + 1, key(board, shard) end
      above = above + redis.call('ZCARD', key(board, shard))
    end
    return 0
  end
  local function counts(player, runId)
    local excluded = redis.call('SMISMEMBER', 'excluded', player, player .. ' ' .. runId)
    return excluded[1] + excluded[2] == 0
  end
  local function boardsOf(weekly) return { '${ALL_TIME}', weekly ~= '' and weekly or nil } end
  local function noteCause(board, rank, sentAt)
    if rank > 0 and rank <= ${TOP} then redis.call('ZADD', 'causes:' .. board, position, sentAt .. ' ' .. position) end
  end

  local function run(player, sentAt, runId, value, weekly)
    -- A retry is listed twice, which changes no board.
    redis.call('APPEND', 'runs:' .. player, weekly .. ' ' .. runId .. ' ' .. value .. ';')
    local outcome = { counts(player, runId) and 1 or 0, 0, '', 0, '' }
    for index, board in ipairs(boardsOf(weekly)) do
      local changed = outcome[1] == 1 and place(board, player, value)
      if changed or answers then
        local rank, holder = rankOf(board, player)
        if changed then noteCause(board, rank, sentAt) end
        outcome[2 * index] = rank
        if holder then outcome[2 * index + 1] = changed and value or redis.call('ZSCORE', holder, player) end
      end
    end
    return outcome
  end

  -- Takes the player off each board, and puts back the runs that still count, so a removal uncovers the next best.
  local function exclude(player, sentAt, runId)
    if redis.call('SADD', 'excluded', runId and player .. ' ' .. runId or player) == 0 then return {} end
    local erased = {}
    for weekly, id, value in string.gmatch(redis.call('GET', 'runs:' .. player) or '', '(%S*) (%S+) (%d+);') do
      for _, board in ipairs(boardsOf(weekly)) do
        if not erased[board] then
          erased[board] = true
          noteCause(board, (rankOf(board, player)), sentAt)
          erase(board, player)
        end
        if counts(player, id) then place(board, player, value) end
      end
    end
    return {}
  end

  local outcomes = {}
  for index, fact in ipairs(cjson.decode(ARGV[5])) do outcomes[index] = (fact[4] and run or exclude)(unpack(fact)) end
  if tonumber(position) > through then redis.call('SET', '${THROUGH_KEY}', position) end
  return answers and cjson.encode(outcomes) or ''`;

/** Gives the position, a range of a board across its shards, and what has changed the top since a position. */
export const READ_SCRIPT = `${PRELUDE}
  local board, skip, wanted = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
  local rows = {}
  for shard = shards - 1, 0, -1 do
    if wanted == 0 then break end
    local part = redis.call('ZREVRANGE', key(board, shard), skip, skip + wanted - 1, 'WITHSCORES')
    for _, cell in ipairs(part) do rows[#rows + 1] = cell end
    wanted = wanted - #part / 2
    skip = math.max(0, skip - redis.call('ZCARD', key(board, shard)))
  end
  return { through, rows, redis.call('ZRANGEBYSCORE', 'causes:' .. board, '(' .. ARGV[7], '+inf') }`;
