# An LSTM learns how α moves, and can carry a season over many slices.
_target_: vadtm.parts.LSTM
# The size of its state.
hidden: 16
