# @package _global_
# The paper's Tables 1 and 2: topics with α all ones, and with α drawn at random.
defaults:
  - override /model: paper

data:
  # Perplexity is measured on these.
  test: 0.1
study:
  name: collapse
  # Fits for each row, with the seeds from `seed` on.
  seeds: 3
  # Settings by model, as in +study.settings.paper.tied_rounds=100.
  settings: {}
