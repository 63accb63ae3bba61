# offline keeps W&B's record on this machine; online is live; csv writes metrics.csv alone.
mode: offline
project: vadtm
# Your W&B team; null is your default one.
entity: null
# W&B's group; null is the sweep's name.
sweep: null
# W&B's files go in a folder named wandb inside this one.
dir: lightning_logs
# Seconds to wait for the server before going on offline.
timeout: 15.0
