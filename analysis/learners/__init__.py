"""Fairness-aware classifiers for scikit-learn, and the measures to judge them by."""

from analysis.learners.adult import load_adult
from analysis.learners.base import Learner
from analysis.learners.discretizer import CaldersVerwerDiscretizer
from analysis.learners.intervals import fairness_intervals
from analysis.learners.logistic import (
    LogisticBaseline,
    LogisticLearner,
    PrejudiceRemover,
    UnfairnessHater,
)
from analysis.learners.metrics import (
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
from analysis.learners.naive_bayes import NaiveBayesBaseline, TwoNaiveBayes
from analysis.learners.pairs import PairDesign, pair_design
from analysis.learners.scorers import fairness_scorer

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
