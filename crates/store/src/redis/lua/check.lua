#!lua
-- A health check that does nothing. Its first line lacks the no-writes flag, so Redis refuses to
-- run it whenever it would refuse a write. KEYS[1] only routes it to one primary.
return 1
