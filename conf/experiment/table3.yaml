# @package _global_
# The paper's Table 3: the NPMI and the time of each model.
data:
  # Perplexity is measured on these.
  test: 0.1
study:
  name: table3
  # Fits for each row, with the seeds from `seed` on.
  seeds: 3
  # The rows. dtm is fitted with one seed only.
  models: [lda, prodlda, paper, vadtm, dtm]
  # dtm is left out above this many slices × words × topics; null has no limit.
  dtm_limit: 100000
  # Settings by model, as in +study.settings.paper.tied_rounds=100.
  settings: {}
