defaults:
  - dynamics: walk

name: vadtm
# How many topics to find.
num_topics: 20
# The class that maps a document to a Gaussian over its topic shares.
encoder:
  _target_: vadtm.parts.Encoder
# The class that scores the path of the topics' words through time.
factor:
  _target_: vadtm.parts.RandomWalk

# The share of every document that comes from the background of common words; 0 has none.
background_share: 0.6
# Lower that share where the documents are short, or have fewer common words.
fit_background: true
# A count c is taken as c to this power, so that a repeated word is weaker evidence.
count_power: 0.6
# σ²: how far a word's log weight may move from one slice to the next, up to 24 slices.
# More slices divide this and the pooling between them.
drift_variance: 0.5
# a²: how far a document's log shares lie from its slice's α.
prior_variance: 1.5
# δ²: how far α may move from one slice to the next.
prior_step_variance: 0.1
# Pseudo-tokens, spread like the slice's topics, that the encoder adds to each document.
prior_tokens: 4.0
# How much of a token's own vote is left out when it is assigned; less gives sharper topics, and overfits.
leave_out: 0.8
# The pseudo-count of each word in each topic.
smoothing: 0.03
# Pseudo-tokens for each topic and slice, spread like the topic over all time.
pooling: 40.0

# The first topics: spectral or random.
start: spectral
# Start with this share more topics, and merge the most alike on the way.
extra_topics: 0.25
# The first rounds, in which all slices share their topics.
tied_rounds: 10
# The documents in each; null takes enough for the number of topics.
tied_round_size: null
# The rounds in which topics drift, and the most documents in each.
rounds: 3
round_size: 131072
# The most documents in a batch.
batch_size: 2048
# How β follows a round's expected counts: newton or adam. A factor of your own always gets adam.
solver: newton
# EM steps with which the encoder reads the decoder.
encoder_steps: 5
# Adam's step size for the encoder.
learning_rate: 0.003
