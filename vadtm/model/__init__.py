"""The model, as plain torch modules, and the LightningModules that train them.

Shapes: T slices, V words, K topics, C components (the topics, then the background if there is
one), and a batch's B documents, N non-zero counts and U cells.

Symbols: a document's topic shares are θ = softmax(z) with z ~ N(α_t, a²I); the word
distributions are φ = softmax(β); the background's share of every document is s.
"""
