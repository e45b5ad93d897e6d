#!lua flags=no-writes
return { redis.call('LINDEX', KEYS[1], '0'), redis.call('LINDEX', KEYS[1], '-1') }
