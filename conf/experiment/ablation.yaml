# @package _global_
# From the paper's model to the default, one change at a time.
data:
  # Perplexity is measured on these.
  test: 0.1
study:
  name: ablation
  # Fits for each row, with the seeds from `seed` on.
  seeds: 3
  # Settings by model, as in +study.settings.paper.tied_rounds=100.
  settings: {}
