# @package _global_
# Refit at rolling origins, and set each forecast beside what came and "same as the last slice".
study:
  name: backtest
  # How many of the latest slices to forecast from. Each costs a fit.
  origins: 5
  # How many slices ahead.
  horizon: 3
