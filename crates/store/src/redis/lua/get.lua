#!lua flags=no-writes
-- Reads plain keys and table rows atomically. ARGV[i] is empty if KEYS[i] is a plain key. Otherwise
-- KEYS[i] is a table, and ARGV[i] is the row's name after one padding character, which allows for
-- an empty name.
local values = {}
for i, key in ipairs(KEYS) do
  if ARGV[i] == '' then
    values[i] = redis.call('GET', key)
  else
    values[i] = redis.call('HGET', key, string.sub(ARGV[i], 2))
  end
end
return values
