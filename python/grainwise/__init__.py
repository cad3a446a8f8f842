"""A live student model for tutoring systems, on pandas and polars frames.

log, skills, students, exam = grainwise.simulate()
engine = grainwise.Engine(skills=skills)
predictions = engine.replay(log)
engine.student("s001")
"""

from ._errors import Error, InputError, NotFoundError, StateError
from ._native import Engine, __version__, compare, cross_validate, fit, simulate, study
from ._results import Comparison, CrossValidation, Fit, Page, Report, Simulation, Study

__all__ = [
    "Comparison",
    "CrossValidation",
    "Engine",
    "Error",
    "Fit",
    "InputError",
    "NotFoundError",
    "Page",
    "Report",
    "Simulation",
    "StateError",
    "Study",
    "__version__",
    "compare",
    "cross_validate",
    "fit",
    "simulate",
    "study",
]
