seed: 0
update: null
data: null
model:
  name: vadtm
  num_topics: 3
  batch_size: 2048
  count_power: 0.55
  encoder:
    _target_: vadtm.parts.Encoder
  dynamics:
    _target_: vadtm.parts.Walk
  factor:
    _target_: vadtm.parts.RandomWalk
  background_share: 0.57
  fit_background: true
  drift_variance: 0.55
  fit_drift: true
  prior_variance: 1.2
  prior_step_variance: 0.1
  prior_tokens: 4.5
  leave_out: 0.75
  smoothing: 0.035
  pooling: 75.0
  start: spectral
  extra_topics: 0.2
  tied_rounds: 10
  tied_round_size: null
  rounds: 3
  round_size: 131072
  solver: newton
  encoder_steps: 4
  learning_rate: 0.003
trainer:
  accelerator: cpu
  devices: 1
  num_nodes: 1
  threads: 1
  max_epochs: null
callbacks:
  progress_bar: false
  score_every: 4
  checkpoint_seconds: 60.0
  excerpts: true
logger:
  mode: csv
  project: vadtm
  entity: null
  sweep: null
  dir: null
  timeout: 15.0
