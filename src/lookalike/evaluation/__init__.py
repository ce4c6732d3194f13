"""Measure retrieval against a ground truth, as the literature does."""

from lookalike.evaluation.bootstrap import Estimate
from lookalike.evaluation.papers import repeat_papers
from lookalike.evaluation.results import Evaluation
from lookalike.evaluation.running import evaluate

__all__ = ["Estimate", "Evaluation", "evaluate", "repeat_papers"]
