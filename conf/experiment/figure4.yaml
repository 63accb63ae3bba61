# @package _global_
# The paper's Figure 4: NPMI against the variance of α.
defaults:
  - override /model: paper

data:
  # Perplexity is measured on these.
  test: 0.1
study:
  name: figure4
  # Fits for each row, with the seeds from `seed` on.
  seeds: 3
  # The values of model.prior_step_variance to try.
  variances: [0.1, 0.4, 0.8, 2.0]
  # Settings by model, as in +study.settings.paper.tied_rounds=100.
  settings: {}
