"""The linear algebra of a Gaussian chain over time."""

from torch import Tensor


def solve_chain(curvature: Tensor, stiffness: Tensor, target: Tensor) -> Tensor:
    """Solve (diag(curvature) + L)·x = target along axis 0, for all other axes at once.

    L is the Laplacian of a chain whose T − 1 links have the given `stiffness`. This is the Thomas
    algorithm, arranged to add positive terms only: the usual subtraction loses a small curvature
    beside a stiff link. It overwrites `curvature`, and `target` with the solution.
    """
    pivots, x, links = curvature.unbind(), target.unbind(), stiffness.tolist()
    for t, link in enumerate(links):
        pivot = pivots[t] + link
        pivots[t + 1].addcdiv_(pivots[t], pivot, value=link)
        x[t + 1].add_(x[t].div_(pivot), alpha=link)
        pivots[t].copy_(pivot)
    x[-1].div_(pivots[-1])
    for t in reversed(range(len(links))):
        x[t].addcdiv_(x[t + 1], pivots[t], value=links[t])
    return target


def add_link_forces(gradient: Tensor, tension: Tensor) -> Tensor:
    """Each link's `tension`, (T − 1, ...), pulls its earlier end up and its later end down."""
    gradient[:-1] += tension
    gradient[1:] -= tension
    return gradient
