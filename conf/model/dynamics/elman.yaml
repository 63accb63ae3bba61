# A plain recurrent network learns how α moves: trends, and swings over a few slices.
_target_: vadtm.parts.Elman
# The size of its state.
hidden: 16
