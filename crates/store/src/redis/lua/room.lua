-- Returns 0 if Redis is above its maxmemory, and otherwise 1. It has no #!lua line, so Redis checks
-- its memory at the SET, where the script can catch the error. KEYS[1] never exists, so the SET
-- writes nothing.
local reply = redis.pcall('SET', KEYS[1], '', 'XX')
if type(reply) == 'table' and reply.err and string.find(reply.err, 'OOM') then return 0 end
return 1
