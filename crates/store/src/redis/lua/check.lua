#!lua
-- Does nothing. Its first line declares that it may write, so Redis refuses it whenever it would
-- refuse a write. KEYS[1] only routes it to one primary.
return 1
