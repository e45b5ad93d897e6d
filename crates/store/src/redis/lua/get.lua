#!lua flags=no-writes
-- ARGV[i] is empty if KEYS[i] stands alone, and otherwise one character and then a row's name.
local values = {}
for i, key in ipairs(KEYS) do
  if ARGV[i] == '' then
    values[i] = redis.call('GET', key)
  else
    values[i] = redis.call('HGET', key, string.sub(ARGV[i], 2))
  end
end
return values
