"""Fitted topics as plain arrays, and the tables, figures and report made from them."""
