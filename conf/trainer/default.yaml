# auto takes a CUDA GPU if there is one; or cpu, or gpu.
accelerator: auto
# GPUs, or processes on the CPU, for each node.
devices: 1
# More than one needs torchrun or srun.
num_nodes: 1
# CPU threads for each process; null shares out the cores.
threads: null
# Rounds in all; null is the model's own number.
max_epochs: null
