"""From files to a Corpus: tables, dates, slices, tokens and counts."""
