#!lua flags=no-writes
-- Checks that the ACL lets this user run, on the key KEYS[1], every command that the other scripts
-- use. Returns the name of the first command that is denied, or nil.
local key = KEYS[1]
local calls = {
  { 'GET', key }, { 'SET', key, 'v' }, { 'DEL', key }, { 'PEXPIRE', key, '1' },
  { 'HGET', key, 'f' }, { 'HSET', key, 'f', 'v' }, { 'HDEL', key, 'f' },
  { 'LINDEX', key, '0' }, { 'LSET', key, '0', 'v' }, { 'RPUSH', key, 'v' }, { 'RPOP', key },
}
for _, call in ipairs(calls) do
  if not redis.acl_check_cmd(unpack(call)) then return call[1] end
end
return false
