"""Hidden Markov models over sparse state graphs, and their algebraic Bayesian networks."""

from hmmabn.bounds import log_likelihood_bounds, state_bounds
from hmmabn.bridge import from_network, published_conditionals, to_network
from hmmabn.chain import ChainNetwork
from hmmabn.checks import ImpossibleEvidenceError, InconsistentError
from hmmabn.coding import Coding
from hmmabn.emissions import Categorical
from hmmabn.evidence import Deterministic, Imprecise, Likelihood, Stochastic
from hmmabn.formula import Formula, atom
from hmmabn.full_mixture import FullMixtures
from hmmabn.graph import Graph
from hmmabn.interop import cross_check, from_hmmlearn, to_hmmlearn
from hmmabn.intervals import Bounds, IntervalPattern
from hmmabn.mixture import Mixtures, Prior
from hmmabn.models import HMM, DiscreteHMM
from hmmabn.network import Network
from hmmabn.pattern import Pattern
from hmmabn.segments import compare_models
from hmmabn.starting import discrete_from_data, gaussian_from_data

__all__ = [
    "HMM",
    "Bounds",
    "Categorical",
    "ChainNetwork",
    "Coding",
    "Deterministic",
    "DiscreteHMM",
    "Formula",
    "FullMixtures",
    "Graph",
    "ImpossibleEvidenceError",
    "Imprecise",
    "InconsistentError",
    "IntervalPattern",
    "Likelihood",
    "Mixtures",
    "Network",
    "Pattern",
    "Prior",
    "Stochastic",
    "atom",
    "compare_models",
    "cross_check",
    "discrete_from_data",
    "from_hmmlearn",
    "from_network",
    "gaussian_from_data",
    "log_likelihood_bounds",
    "published_conditionals",
    "state_bounds",
    "to_hmmlearn",
    "to_network",
]
