#!lua flags=allow-oom
-- A health check that does nothing. It has the same flags as the scripts that write, so Redis refuses
-- to run it whenever it would refuse those. KEYS[1] only routes it to one primary.
return 1
