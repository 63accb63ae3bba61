# The next slice's α is expected to be like this one's.
_target_: vadtm.parts.Walk
