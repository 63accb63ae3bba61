defaults:
  - _self_
  - data: default
  - model: vadtm
  - callbacks: default
  - trainer: default
  - logger: offline
  - experiment: null
  - override hydra/job_logging: stdout

# The run's folder is lightning_logs/<name>; null names it after the time.
name: null
# The same seed and number of threads give the same bits.
seed: 0
# A run or sweep to finish, with the settings that it had.
resume: null
# A finished run to add the documents of data.path to. It stays as it is.
update: null
# What a job returns to a sweeper: validation_perplexity, document_npmi or diversity.
objective: validation_perplexity
# Several fits that end in one table. An experiment sets this.
study: null

hydra:
  run:
    dir: lightning_logs/${name}
  sweep:
    dir: lightning_logs/${name}
    subdir: ${hydra.job.num}
  output_subdir: null
  job:
    name: train
  job_logging:
    root:
      level: WARNING
    loggers:
      vadtm:
        level: INFO
  callbacks:
    launch:
      _target_: vadtm.cli.Launch
  help:
    template: |
      Train a dynamic topic model. With no settings, it reads the State of the Union messages.

        data.path=papers.csv model.num_topics=50 name=papers    one run, in lightning_logs/papers
        -m model.num_topics=20,50 seed=0,1,2 name=sweep         a sweep
        resume=lightning_logs/papers                            finish a run or a sweep
        update=lightning_logs/papers data.path=2027.csv         add later documents

      Groups, chosen as in trainer=cpu:

      $APP_CONFIG_GROUPS
      Settings, changed as in data.slices=month (the files in conf/ explain each):

      $CONFIG
