# VADTM as the paper has it. A null takes the value tuned for the decoder (docs/paper.md).
name: paper
# How many topics to find.
num_topics: 20
# The class that maps a document to a Gaussian over its topic shares.
encoder:
  _target_: vadtm.parts.BagOfWords
# What a document's shares mix: the topics' distributions, as in DTM, or logits, as in ProdLDA.
decoder: distributions
# The prior's mean α: a constant random walk, all ones, or learned as in the default model.
alpha: random
# δ²: the variance of α's first slice, and of its step from one slice to the next.
prior_step_variance: 0.8
# a²: how far a document's log shares lie from its slice's α.
prior_variance: 2.0
# σ²: how far a word's log weight may move from one slice to the next.
drift_variance: 0.5

# The first rounds, in which all slices share their topics; 0 has none.
tied_rounds: 60
# The documents in each of those.
tied_round_size: 4096
# The passes over all documents in which topics drift.
rounds: 4
# The most documents in a batch.
batch_size: 200
# Adam's step size for the encoder.
learning_rate: null
# Adam's step size for β. After the tied rounds it is 0.3 times this.
topic_learning_rate: null
# Adam's β₁.
momentum: null
# Batch normalisation of the encoder's output, and of mixed logits.
batch_norm: true
# The share of hidden units, and of the shares that mix logits, dropped in training.
dropout: null
# The rounds over which the KL term's weight rises to 1.
warmup_rounds: null

# The rest leads towards the default model, for experiment=ablation.
# A count c is taken as c to this power.
count_power: 1.0
# The share of every document that comes from a background of common words.
background_share: 0.0
# The first topics: random or spectral.
start: random
# EM steps, for an encoder that reads the decoder.
encoder_steps: 5
# Pseudo-tokens that such an encoder adds to each document.
prior_tokens: 8.0
