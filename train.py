"""Train a model: `python train.py data.path=papers.csv model.num_topics=50`. See `--help`."""

import sys

from vadtm.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
