"""From a round's expected counts to new word distributions.

Both solvers raise Σ n·log φ − factor(β), the decoder's two factors with the assignments known.
They take φ and the counts n, both (T, V, C), write the new φ over the counts, and return the
dynamic factor's energy.
"""

import torch
from torch import Tensor, nn

from vadtm.model.chain import add_link_forces, solve_chain
from vadtm.model.decoder import Decoder, RandomWalk
from vadtm.model.settings import VadtmSettings
from vadtm.model.traits import Traits

# Words are solved in blocks that stay in the cache: so many numbers in a slice, and in all.
BLOCK, WHOLE_BLOCK = 2**16, 2**22


def update_chain(
    decoder: Decoder, counts: Tensor, gaps: Tensor, traits: Traits, settings: VadtmSettings
) -> None:
    # Pseudo-counts shaped like the topic over all time hold it together where it is rare.
    # A short document says less about whose its words are, so it needs more of them.
    pooling = settings.pooling * (1 + 3 * traits.brevity**2) * traits.width / traits.drift
    gaps = gaps * traits.width * traits.drift
    pooled = counts.sum(0) + settings.smoothing
    counts += settings.smoothing / len(counts) + pooling * pooled / pooled.sum(0)
    phi, factor = decoder.components.expand_as(counts), decoder.factor
    # Not isinstance: a subclass may have an energy that the Newton step knows nothing of.
    if type(factor) is RandomWalk and settings.solver == "newton":
        decoder.energy = newton_step(phi, counts, factor, gaps)
    else:
        decoder.energy = adam_steps(phi, counts, factor, gaps)
    decoder.components = counts


def newton_step(phi: Tensor, counts: Tensor, factor: RandomWalk, gaps: Tensor) -> Tensor:
    """One step on the Poisson form of the likelihood, in which each word has its own chain."""
    totals = counts.sum(1, keepdim=True)  # (T, 1, C)
    stiffness = 1 / (factor.variance * gaps)
    energy = counts.new_zeros(())
    words = max(min(BLOCK, WHOLE_BLOCK // len(counts)) // counts.shape[2], 1)
    for old, seen in zip(phi.split(words, 1), counts.split(words, 1), strict=True):
        # Moving a word's whole chain is free of the factor, so that part is solved exactly.
        expected = old * totals
        level = seen.sum(0) / expected.sum(0)
        expected *= level
        beta = (old * level).log_()
        tension = beta.diff(dim=0).mul_(stiffness[:, None, None])
        gradient = add_link_forces(seen.sub_(expected), tension)
        beta += solve_chain(expected, stiffness, gradient).clamp_(-1, 1)
        del expected, tension  # so that the energy's arrays take their place
        energy += factor(beta, gaps)
        torch.exp(beta.clamp_(min=-35), out=seen)  # φ² must not underflow
    counts /= counts.sum(1, keepdim=True)
    return energy


def adam_steps(
    phi: Tensor, counts: Tensor, factor: nn.Module, gaps: Tensor, steps: int = 40
) -> Tensor:
    """Works for any differentiable factor, and trains the factor's own weights too."""
    level = counts.sum(0) / (phi * counts.sum(1, keepdim=True)).sum(0)
    beta = (phi * level).log_().requires_grad_()
    optimizer = torch.optim.Adam([beta, *factor.parameters()], 0.1, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    with torch.enable_grad():
        for _ in range(steps):
            energy = factor(beta, gaps)
            (energy - (counts * (beta - beta.logsumexp(1, keepdim=True))).sum()).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    counts.copy_(beta.detach().log_softmax(1).clamp_(min=-35).exp_())
    return energy.detach()
