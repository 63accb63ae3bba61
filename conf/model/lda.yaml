# Static LDA by collapsed Gibbs sampling. It needs tomotopy: pip install tomotopy.
name: lda
# How many topics to find.
num_topics: 20
# Passes of the sampler over all tokens.
sweeps: 1000
# The first value of the Dirichlet prior on topic shares, which the sampler then tunes.
concentration: 0.1
# The pseudo-count of each word in each topic.
smoothing: 0.01
# Counts are taken as they are: 1 is the only value.
count_power: 1.0

# EM steps with which a document is read, once the topics are found.
encoder_steps: 30
# Pseudo-tokens, spread evenly over the topics, that are added to it.
prior_tokens: 2.0
# The most documents that are read at a time.
batch_size: 2048
