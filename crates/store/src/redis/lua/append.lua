#!lua
-- KEYS: the log; for a first entry, also the table of live matches.
-- ARGV: the entry; its index; the id that it follows or, for a first entry, the match.
local log, entry = KEYS[1], ARGV[1]
local last = redis.call('LINDEX', log, '-1')
if KEYS[2] then
  if not last then
    -- A table of the wrong type fails here, before anything is written.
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
  -- WAIT covers only what its own connection wrote, so a repeat must write too.
  redis.call('LSET', log, ARGV[2], found)
  return 1
end
return 0
