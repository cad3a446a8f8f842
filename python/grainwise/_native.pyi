import datetime
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, Self, TypeAlias, TypedDict, Unpack, final, type_check_only

from ._frames import Library
from ._results import Comparison, CrossValidation, Fit, Frame, Page, Report, Simulation, Study

__all__ = ["Engine", "__version__", "compare", "cross_validate", "fit", "simulate", "study"]
__version__: str

@type_check_only
class _AnyFrame(Protocol):
    @property
    def columns(self) -> Any: ...

_Path: TypeAlias = str | os.PathLike[str]
_Table: TypeAlias = _AnyFrame | _Path
_Logs: TypeAlias = _Table | Sequence[_Table]
_Name: TypeAlias = str | int
_Names: TypeAlias = _Name | Iterable[_Name]
_Moment: TypeAlias = str | datetime.date
_Export: TypeAlias = Literal[
    "students", "switches", "mastery", "mastery-history", "responses", "items", "parameters", "skills"
]

@type_check_only
class _Input(TypedDict, total=False):
    format: str
    columns: Mapping[str, str]
    time_zone: str
    date_order: Literal["day-first", "month-first"]
    time_unit: Literal["seconds", "milliseconds", "spreadsheet-days"]
    encoding: str
    pass_mark: float
    no_answer: _Names
    answer_key: _Path
    first_attempt: int
    first_item: int
    tag_separator: str
    skill_rows: Literal["unite", "separate"]
    sheets: _Names
    later_attempts: bool
    if_ambiguous: Literal["refuse", "new", "repeated"]
    max_line_bytes: int
    max_decompressed_bytes: int
    max_expansion: int
    max_rejected_bytes: int

@type_check_only
class _Settings(_Input, total=False):
    levels: _Names
    preset: Literal["default", "paper"]
    model: Mapping[str, Any]
    mastery: Mapping[str, Any]
    store: Mapping[str, Any]
    config: _Path
    frames: Library
    progress: bool

@type_check_only
class _LogSettings(_Settings, total=False):
    skip_bad_rows: bool

@type_check_only
class _Rules(TypedDict, total=False):
    year_start: _Moment
    scaffold_compensation: bool
    credit_blame: bool

@type_check_only
class _Design(_Rules, total=False):
    students: _Table
    exam: _Table
    at: _Moment
    group_by: _Names
    attributes: _Names
    min_days: int

@type_check_only
class _FitSettings(_LogSettings, _Rules, total=False): ...

@type_check_only
class _StudySettings(_LogSettings, _Design, total=False): ...

@final
class Engine:
    def __new__(
        cls,
        state: _Path | None = None,
        *,
        skills: _Table | None = None,
        course: str | None = None,
        parameters: _Table | None = None,
        freeze: bool = False,
        **settings: Unpack[_Settings],
    ) -> Self: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...

    # Responses
    def replay(self, log: _Logs, *, skip_bad_rows: bool = False, **input: Unpack[_Input]) -> Frame: ...
    @property
    def last_replay(self) -> dict[str, Any] | None: ...
    def observe(
        self,
        student: _Name,
        item: _Name,
        correct: bool | float,
        *,
        time: _Moment | float | None = None,
        id: _Name | None = None,
        skill: _Names | None = None,
        tags: dict[str, _Names] | None = None,
        attempt: int = 1,
        hinted: bool = False,
    ) -> dict[str, Any]: ...

    # Queries
    def predict(self, students: _Names, items: _Names, *, at: _Moment | None = None) -> Frame: ...
    def blame(self, students: _Names, items: _Names, *, at: _Moment | None = None) -> Frame: ...
    def mastery(
        self,
        students: _Names | None = None,
        *,
        class_name: _Name | None = None,
        within: _Names | None = None,
        at: _Moment | None = None,
        tracked: bool = False,
    ) -> Frame: ...
    def feedback(
        self, student: _Name, *, within: _Names | None = None, at: _Moment | None = None, limit: int = 5
    ) -> Frame: ...
    def next(
        self,
        student: _Name,
        *,
        within: _Names | None = None,
        at: _Moment | None = None,
        limit: int = 5,
        items: _Names | None = None,
        exclude: _Names | None = None,
        target: float | None = None,
        placement: int | None = None,
    ) -> dict[str, Any]: ...
    def due(
        self,
        students: _Names | None = None,
        *,
        class_name: _Name | None = None,
        within: _Names | None = None,
        at: _Moment | None = None,
        limit: int | None = None,
    ) -> Frame: ...
    def forecast(
        self,
        exam: _Table,
        students: _Names | None = None,
        *,
        class_name: _Name | None = None,
        at: _Moment | None = None,
    ) -> Frame: ...
    def student(self, student: _Name, *, at: _Moment | None = None) -> Report: ...
    def class_(
        self,
        students: _Names | None = None,
        *,
        class_name: _Name | None = None,
        within: _Names | None = None,
        at: _Moment | None = None,
    ) -> Report: ...
    def page(
        self,
        *,
        student: _Name | None = None,
        students: _Names | None = None,
        class_name: _Name | None = None,
        within: _Name | None = None,
        view: Literal["overview", "class", "content", "items", "skills"] | None = None,
        item: _Name | None = None,
        skill: _Name | None = None,
        page: int | None = None,
    ) -> Page: ...
    def export(self, table: _Export, *, student: _Name | None = None, at: _Moment | None = None) -> Frame: ...
    def students(self, class_name: _Name | None = None) -> Frame: ...
    def responses(self, student: _Name) -> Frame: ...
    def trajectory(self, student: _Name) -> Frame: ...
    def changes(
        self,
        after: str | None = None,
        *,
        student: _Name | None = None,
        class_name: _Name | None = None,
        limit: int = 1000,
    ) -> dict[str, Any]: ...
    def status(self) -> dict[str, Any]: ...
    def settings(self) -> dict[str, Any]: ...
    def levels(self) -> list[str]: ...
    def classes(self) -> list[dict[str, Any]]: ...
    def courses(self) -> list[dict[str, Any]]: ...
    def fit(self, level: str | None = None, **keywords: Unpack[_Rules]) -> Fit: ...
    def study(self, **keywords: Unpack[_Design]) -> Study: ...

    # Corrections
    def freeze(self, frozen: bool = True) -> None: ...
    def void(self, student: _Name, id: _Name) -> bool: ...
    def pin(self, student: _Name, level: str | None) -> None: ...
    def set_override(self, student: _Name, node: _Name, status: Literal["mastered", "learning"] | None) -> None: ...
    def reset(self, student: _Name, within: _Names) -> None: ...
    def place(self, student: _Name, *, within: _Names | None = None) -> list[str]: ...
    def merge(self, student: _Name, into: _Name) -> dict[str, Any]: ...
    def reset_item(self, item: _Name) -> None: ...
    def set_class(self, name: _Name, students: _Names) -> None: ...
    def erase(self, students: _Names) -> dict[str, Any]: ...
    def backup(self, directory: _Path) -> None: ...
    def check(self) -> None: ...
    def rebuild(self, *, skills: _Table | None = None, **settings: Unpack[_Settings]) -> dict[str, Any]: ...

def cross_validate(
    log: _Logs,
    skills: _Table | None = None,
    *,
    folds: int | _Table | None = None,
    seed: int = 0,
    learn_from_test: bool = False,
    **settings: Unpack[_LogSettings],
) -> CrossValidation: ...
def compare(
    log: _Logs,
    skills: _Table | Mapping[str, _Table] | None = None,
    *,
    folds: int | _Table | None = None,
    seed: int = 0,
    learn_from_test: bool = False,
    **settings: Unpack[_LogSettings],
) -> Comparison: ...
def fit(
    log: _Logs, skills: _Table | None = None, *, level: str | None = None, **keywords: Unpack[_FitSettings]
) -> Fit: ...
def study(log: _Logs, skills: _Table | None = None, **keywords: Unpack[_StudySettings]) -> Study: ...
def simulate(
    students: int = 30,
    responses: int = 300,
    *,
    seed: int = 1,
    changing: float = 0.1,
    paper_shaped: bool = False,
    learning: bool = False,
    frames: Library = "pandas",
) -> Simulation: ...
