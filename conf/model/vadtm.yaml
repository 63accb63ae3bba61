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
background_share: 0.57
# Lower that share where the documents are short, or have fewer common words.
fit_background: true
# A count c is taken as c to this power, so that a repeated word is weaker evidence.
count_power: 0.55
# σ²: how far a word's log weight may move from one slice to the next, up to 24 slices.
# More slices divide this and the pooling between them.
drift_variance: 0.55
# Allow less drift, and pool more, where the slices differ by little more than chance.
fit_drift: true
# a²: how far a document's log shares lie from its slice's α.
prior_variance: 1.2
# δ²: how far α may move from one slice to the next.
prior_step_variance: 0.1
# Pseudo-tokens, spread like the slice's topics, that the encoder adds to each document.
prior_tokens: 4.5
# How much of a token's own vote is left out when it is assigned; less gives sharper topics, and overfits.
# Very short documents add up to a third to it.
leave_out: 0.75
# The pseudo-count of each word in each topic.
smoothing: 0.035
# Pseudo-tokens for each topic and slice, spread like the topic over all time; up to four times as
# many for very short documents.
pooling: 75.0

# The first topics: spectral or random.
start: spectral
# Start with this share more topics (at least four, unless it is 0), and merge the most alike on the way.
extra_topics: 0.2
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
encoder_steps: 4
# Adam's step size for the encoder.
learning_rate: 0.003
