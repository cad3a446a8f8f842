"""What calls return, other than frames and plain dicts."""

import html
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

# A pandas or polars DataFrame, or a pyarrow Table, as the frames that were given.
Frame: TypeAlias = Any


class Page(str):
    """A self-contained HTML page, which a notebook shows."""

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles from the notebook's, and lets nothing run.
        style = "width:100%;height:720px;border:0;resize:vertical"
        return f'<iframe sandbox title="grainwise" style="{style}" srcdoc="{html.escape(self)}"></iframe>'

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(f"<a page of {len(self)} characters>")


class Report(dict[str, Any]):
    """The keys that the command's --json has. Its tables are attributes, and a notebook shows its page."""

    def __init__(
        self,
        figures: dict[str, Any],
        tables: dict[str, Frame],
        text: str | None,
        page: str | Callable[[], str] | None,
    ) -> None:
        super().__init__(figures)
        vars(self).update(tables)
        self._text, self._page = text, page

    def __repr__(self) -> str:
        return self._text or super().__repr__()

    def __getstate__(self) -> dict[str, Any]:
        # An engine that would draw the page stays in its own process.
        return vars(self) | {"_page": None if callable(self._page) else self._page}

    def _repr_html_(self) -> str | None:
        page = self._page() if callable(self._page) else self._page
        return page and Page(page)._repr_html_()

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        # A notebook stores this beside the page, and a class's grid can be very large.
        brief = reprlib.Repr()
        brief.maxdict, brief.maxlevel, brief.maxstring = 20, 3, 200
        printer.text(self._text or brief.repr(dict(self)))


class CrossValidation(Report):
    """Scores on held-out students."""

    folds: Frame
    predictions: Frame


class Comparison(Report):
    """Rival models of the skills, from the best."""

    models: Frame


class Fit(Report):
    """The mixed-effects model at one level."""

    fits: Frame
    skill_effects: Frame
    student_effects: Frame


class Study(Fit):
    """The paper's whole analysis."""

    forecasts: Frame
    errors: Frame
    t_tests: Frame
    group_levels: Frame
    student_levels: Frame
    agreement: Frame
    trees: Frame
    tree_nodes: Frame


class Simulation(NamedTuple):
    """Simulated students of known grain."""

    log: Frame
    skills: Frame
    students: Frame
    exam: Frame
