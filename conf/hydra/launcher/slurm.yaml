# One SLURM job for each job of a sweep: python train.py -m hydra/launcher=slurm ...
defaults:
  - submitit_slurm

partition: null
account: null
timeout_min: 60
cpus_per_task: 8
mem_gb: 32
gpus_per_node: null
# Jobs that may run at once.
array_parallelism: 16
