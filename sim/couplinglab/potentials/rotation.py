"""The key `rotation`, which adds rotation·(−x₂, x₁) to the drift −∇U/2."""

from typing import Any

from numba.extending import register_jitable

from couplinglab.arrays import Floats


@register_jitable(inline="always")
def rotated(rotation: float, x1: Any, x2: Any, slope1: Any, slope2: Any) -> tuple[Any, Any]:
    """The first two coordinates of ∇U, with the rotation's part. It serves kernels too."""
    return slope1 + 2.0 * rotation * x2, slope2 - 2.0 * rotation * x1


def with_rotation(rotation: float, points: Floats, gradients: Floats) -> Floats:
    """`gradients`, changed in place into −2 times the whole drift at `points`."""
    if rotation:
        planar = (array[..., i] for array in (points, gradients) for i in range(2))
        gradients[..., 0], gradients[..., 1] = rotated(rotation, *planar)
    return gradients
