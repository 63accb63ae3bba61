# @package _global_
# Three times the rounds, for a final fit.
model:
  tied_rounds: 48
  rounds: 12
