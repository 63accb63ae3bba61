# Blei and Lafferty's mean-field DTM, by gensim's LdaSeqModel. It is very slow.
name: dtm
# How many topics to find.
num_topics: 20
# The most iterations of variational EM.
iterations: 20
# Passes of the static LDA that it starts from.
start_passes: 10
# The Dirichlet prior on topic shares.
concentration: 0.01
# σ²: how far a word's log weight may move from one slice to the next.
drift_variance: 0.005
# Counts are taken as they are: 1 is the only value.
count_power: 1.0

# EM steps with which a document is read, once the topics are found.
encoder_steps: 30
# Pseudo-tokens, spread evenly over the topics, that are added to it.
prior_tokens: 2.0
# The most documents that are read at a time.
batch_size: 2048
