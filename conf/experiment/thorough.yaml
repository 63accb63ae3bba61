# @package _global_
# Three times the rounds, for a final fit.
model:
  tied_rounds: 30
  rounds: 9
