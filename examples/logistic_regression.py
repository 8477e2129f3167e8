"""Tune MALA for a Bayesian logistic regression, then estimate a coefficient without bias.

The data are the 569 tumours of the Wisconsin diagnostic breast cancer set (Wolberg, Street and
Mangasarian), which scikit-learn ships. Install it with `pip install 'couplinglab[examples]'`.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer

from couplinglab import PythonPotential, Scenario, mixing, tune

FEATURES = ["mean radius", "mean texture", "mean smoothness", "mean concavity", "mean symmetry"]


def posterior() -> PythonPotential:
    """An intercept and a coefficient for each standardised feature, with N(0, 1) priors."""
    data = load_breast_cancer()
    features = data.data[:, [list(data.feature_names).index(name) for name in FEATURES]]
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    signs = np.where(data.target_names[data.target] == "malignant", 1.0, -1.0)
    # With each row multiplied by its label's sign, a case's likelihood is σ(row·β).
    rows = signs[:, None] * np.column_stack([np.ones(len(signs)), features])

    def energy(beta):
        margins = rows @ beta
        losses = np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))
        return losses.sum() + beta @ beta / 2

    def gradient(beta):
        return beta - (1 / (1 + np.exp(rows @ beta))) @ rows

    # The prior's curvature is 1, and each case adds at most a quarter of row·rowᵀ.
    most = 1 + np.linalg.norm(rows, 2) ** 2 / 4
    return PythonPotential(energy, gradient, rows.shape[1], hessian_bounds=(1, most))


def main(steps=(0.015, 0.03, 0.06, 0.12), pairs=256):
    potential = posterior()
    scenario = Scenario(
        sampler="mala",
        potential=potential,
        dimension=potential.dimension,
        x0=potential.mode(),
        start_spread=0.5,
        pairs=pairs,
    )
    sweep = tune(scenario, "step_size", steps)
    columns = ["step_size", "acceptance", "mixing_gradients", "ess_per_gradient", "verdict"]
    print(sweep.to_pandas()[columns].to_string(index=False))
    print(sweep.recommendation.reason)

    result = mixing(sweep.recommendation.best.planned, "x2")
    mean, low, high = result.expectation.estimate
    print(f"Posterior mean for {FEATURES[0]}: {mean:.3f} (95% interval {low:.3f} to {high:.3f})")
    return sweep, result


if __name__ == "__main__":
    main()
