"""The page that `grantpath evaluate --report` writes, and its plots."""

from grantpath_training.evaluation.report.page import report_html
from grantpath_training.evaluation.report.plots import fairness_svg

__all__ = ["fairness_svg", "report_html"]
