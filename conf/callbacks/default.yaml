progress_bar: true
# Rounds between validations, which log perplexity, NPMI and diversity. The last round has one too.
score_every: 4
# Seconds between checkpoints. The first and the last round always get one.
checkpoint_seconds: 60.0
# Quote typical documents in the report and the tables.
excerpts: true
