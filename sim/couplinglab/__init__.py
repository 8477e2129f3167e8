"""Coupled stochastic simulations, and the rates that can be proved for them."""

from couplinglab.analysis.decay import Decay, decay
from couplinglab.engine.recording import Recording
from couplinglab.engine.run import simulate, simulate_gradually
from couplinglab.errors import InputError
from couplinglab.scenario import Scenario
from couplinglab.theory.certificate import Certificate, certify

__all__ = [
    "Certificate",
    "Decay",
    "InputError",
    "Recording",
    "Scenario",
    "certify",
    "decay",
    "simulate",
    "simulate_gradually",
]
