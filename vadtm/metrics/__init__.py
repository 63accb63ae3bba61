"""Scores of topics: coherence, diversity and perplexity."""
