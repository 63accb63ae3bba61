"""The one training path: the Trainer, its callbacks, and the run's folder."""
