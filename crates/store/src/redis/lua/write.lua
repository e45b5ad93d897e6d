#!lua flags=allow-oom
-- Applies a conditional write. Returns 0 if a guard fails, and otherwise 1.
--
-- Each guard or change is one step. Step i acts on KEYS[i] and takes three ARGV: a verb, a row's
-- name or a lifetime in milliseconds, and a value. The first pass only reads, so a failed guard or
-- a table of the wrong type leaves everything unchanged.
local function step(i)
  return KEYS[i], ARGV[3 * i - 2], ARGV[3 * i - 1], ARGV[3 * i]
end

for i = 1, #KEYS do
  local key, verb, name, value = step(i)
  if verb == 'row-is' or verb == 'row-absent' then
    if redis.call('HGET', key, name) ~= (verb == 'row-is' and value) then return 0 end
  elseif verb == 'key-is' or verb == 'key-absent' then
    if redis.call('GET', key) ~= (verb == 'key-is' and value) then return 0 end
  elseif verb == 'row-put' or verb == 'row-delete' then
    redis.call('HGET', key, name)
  end
end

local wrote = false
for i = 1, #KEYS do
  local key, verb, name, value = step(i)
  local done = 0
  if verb == 'row-put' then
    redis.call('HSET', key, name, value)
    done = 1
  elseif verb == 'key-put' then
    done = redis.call('SET', key, value)
  elseif verb == 'key-put-for' then
    done = redis.call('SET', key, value, 'PX', name)
  elseif verb == 'row-delete' then
    done = redis.call('HDEL', key, name)
  elseif verb == 'key-delete' then
    done = redis.call('DEL', key)
  elseif verb == 'expire' then
    done = redis.call('PEXPIRE', key, name)
  end
  wrote = wrote or done ~= 0
end

-- WAIT only covers writes made on its own connection. If nothing changed, as in a retry, rewrite
-- one key with its current value, so that WAIT still confirms that the replicas are up to date.
if not wrote then
  local key, verb, name = step(1)
  if string.sub(verb, 1, 3) == 'row' then
    local held = redis.call('HGET', key, name)
    redis.call('HSET', key, name, held or '')
    if not held then redis.call('HDEL', key, name) end
  else
    local held = redis.call('GET', key)
    redis.call('SET', key, held or '', 'KEEPTTL')
    if not held then redis.call('DEL', key) end
  end
end
return 1
