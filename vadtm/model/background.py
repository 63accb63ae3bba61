"""How large the background's share s should be.

A larger share clears more common words out of the topics, but one above the real share steals
topical words. Likelihood alone is no guide, since topics can always hold the common words
themselves and so it drives s to zero. We take the largest s whose price in likelihood is modest.
"""

from torch import Tensor

PRICE = 0.35  # nats a token that we will pay for each unit of s
STEP = 0.4
SMALLEST = 0.02


def next_share(share: float, tokens: Tensor) -> float:
    """One gradient step. `tokens` (C,) is how many each component drew, the background last."""
    drawn = float(tokens[-1] / tokens.sum())
    slope = drawn / share - (1 - drawn) / (1 - share)  # of a token's log-likelihood
    return max(share + STEP * (slope + PRICE), SMALLEST)
