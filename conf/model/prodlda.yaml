# ProdLDA (Srivastava and Sutton 2017): a static model, whose topics do not drift.
name: prodlda
# How many topics to find.
num_topics: 20
# The class that maps a document to a Gaussian over its topic shares.
encoder:
  _target_: vadtm.parts.BagOfWords
# The symmetric Dirichlet prior's parameter, approximated by a Gaussian.
concentration: 1.0
# A count c is taken as c to this power.
count_power: 1.0

# The rounds of training. In all of them, the slices share their topics.
tied_rounds: 60
# The documents in each round.
tied_round_size: 4096
# The most documents in a batch.
batch_size: 200
# Adam's step size for the encoder.
learning_rate: 0.002
# Adam's step size for the topics.
topic_learning_rate: 0.01
# Adam's β₁.
momentum: 0.99
# Batch normalisation of the encoder's output and of the mixed logits.
batch_norm: true
# The share of hidden units and of topic shares dropped in training.
dropout: 0.0
# The rounds over which the KL term's weight rises to 1.
warmup_rounds: 0
