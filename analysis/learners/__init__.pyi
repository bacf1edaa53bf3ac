from .adult import load_adult
from .base import Learner
from .choices import choice_design
from .discretizer import CaldersVerwerDiscretizer
from .intervals import fairness_intervals
from .logistic import LogisticBaseline, LogisticLearner, PrejudiceRemover, UnfairnessHater
from .metrics import (
    accuracy,
    cv_score,
    equalized_odds,
    fairness_metrics,
    group_rates,
    nmi,
    normalized_prejudice_index,
    pi_over_mi,
    potential_prejudice,
    prejudice_index,
    underestimation_index,
)
from .naive_bayes import NaiveBayesBaseline, TwoNaiveBayes
from .pairs import PairDesign, pair_design
from .scorers import fairness_scorer

__all__ = [
    "CaldersVerwerDiscretizer",
    "Learner",
    "LogisticBaseline",
    "LogisticLearner",
    "NaiveBayesBaseline",
    "PairDesign",
    "PrejudiceRemover",
    "TwoNaiveBayes",
    "UnfairnessHater",
    "accuracy",
    "choice_design",
    "cv_score",
    "equalized_odds",
    "fairness_intervals",
    "fairness_metrics",
    "fairness_scorer",
    "group_rates",
    "load_adult",
    "nmi",
    "normalized_prejudice_index",
    "pair_design",
    "pi_over_mi",
    "potential_prejudice",
    "prejudice_index",
    "underestimation_index",
]
