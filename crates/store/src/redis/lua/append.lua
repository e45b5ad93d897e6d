#!lua flags=allow-oom
-- Appends an entry to a log, if the log ends with the expected entry. Returns 1 if the entry was
-- appended now or by an earlier attempt, and 0 otherwise. An entry's first 16 characters are its
-- id.
--
-- KEYS[1] is the log. KEYS[2], given only for a first entry, is the table of live matches. ARGV[1]
-- is the entry, and ARGV[2] is the index that it should get. ARGV[3] is the id of the previous
-- entry or, for a first entry, the id of the match.
local log, entry = KEYS[1], ARGV[1]
local last = redis.call('LINDEX', log, '-1')
if KEYS[2] then
  if not last then
    -- HSET goes first, so that if the table has the wrong type the script fails before it has
    -- written anything.
    redis.call('HSET', KEYS[2], ARGV[3], '')
    redis.call('RPUSH', log, entry)
    return 1
  end
elseif last and string.sub(last, 1, 16) == ARGV[3] then
  if redis.call('RPUSH', log, entry) == ARGV[2] + 1 then
    return 1
  end
  redis.call('RPOP', log)
  return 0
end

local found = redis.call('LINDEX', log, ARGV[2])
if found and string.sub(found, 1, 16) == string.sub(entry, 1, 16) then
  -- This is a retry of an append that succeeded. WAIT only covers writes made on its own
  -- connection, so rewrite the entry to make WAIT confirm that the replicas have it.
  redis.call('LSET', log, ARGV[2], found)
  return 1
end
return 0
