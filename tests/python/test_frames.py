"""A frame gives what its file gives, row for row."""

import datetime
import decimal

import grainwise
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest


def chances(log, skills=None, **settings):
    return list(pa.table(grainwise.Engine(skills=skills, **settings).replay(log))["p_correct"].to_pylist())


def test_predictions_equal_the_command_lines(cli, log, skills, same):
    printed = cli.frame("replay events.csv --skills skills.csv --predictions -")
    predictions = grainwise.Engine(skills=skills).replay(log)
    assert set(predictions.pop("status")) == {"applied"}
    same(predictions, printed)


def test_each_library_is_answered_in_its_own_kind_and_with_the_same_numbers(cli, log, skills):
    expected = chances(cli.folder / "events.csv", cli.folder / "skills.csv")
    kinds = [(pd.DataFrame, pd.DataFrame), (pl.from_pandas, pl.DataFrame), (pa.table, pa.Table)]
    for convert, kind in [*kinds, (lambda frame: pl.from_pandas(frame).lazy(), pl.DataFrame)]:
        engine = grainwise.Engine(skills=convert(skills))
        predictions = engine.replay(convert(log))
        assert isinstance(predictions, kind) and isinstance(engine.export("students"), kind)
        assert pa.table(predictions)["p_correct"].to_pylist() == expected
    assert isinstance(grainwise.Engine(frames="polars").replay(log), pl.DataFrame)


def moments(log):
    return pd.to_datetime(log.time, unit="s")


SPELLINGS = {
    "categories": lambda log: log.astype({"student": "category", "item": "category", "correct": "category"}),
    "objects": lambda log: log.astype(object),
    "flags": lambda log: log.astype({"correct": bool}),
    "floats": lambda log: log.astype({"correct": "float32", "time": float}),
    "nullable": lambda log: log.convert_dtypes(),
    "unsigned": lambda log: log.astype({"correct": "uint8", "time": "uint64"}),
    "decimals": lambda log: log.assign(correct=log.correct.map(decimal.Decimal)),
    "bytes": lambda log: log.assign(item=log["item"].str.encode("utf-8")),
    "seconds": lambda log: log.assign(time=moments(log).dt.as_unit("s")),
    "nanoseconds": lambda log: log.assign(time=moments(log).dt.as_unit("ns")),
    "zoned": lambda log: log.assign(time=moments(log).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "mixed": lambda log: log.assign(correct=[str(one) if at % 2 else one for at, one in enumerate(log.correct)]),
    "other columns": lambda log: log.assign(note=[{"a": 1}, 2.5] * (len(log) // 2), took=pd.Timedelta(seconds=3)),
    "other names": lambda log: log.set_axis(["User ID", "problem_id", "timestamp", "is_correct"], axis=1),
    "named index": lambda log: log.set_index(["student", "item"]),
    "chunks": lambda log: pl.concat([pl.from_pandas(log[:1000]), pl.from_pandas(log[1000:])], rechunk=False),
    "polars' own types": lambda log: pl.from_pandas(log).cast({"time": pl.Int128}).with_columns(id=None, skill=[]),
    "polars categories": lambda log: pl.from_pandas(log).cast({"student": pl.Categorical, "item": pl.Categorical}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_columns_type_changes_nothing(log, skills, spelling):
    assert chances(SPELLINGS[spelling](log), skills) == chances(log, skills)


def test_a_time_without_a_zone_is_in_the_zone_given(log):
    local = log.assign(time=moments(log))
    predictions = grainwise.Engine(time_zone="Asia/Tokyo").replay(local)
    assert (predictions.time == local.time.dt.tz_localize("Asia/Tokyo")).all()


def test_a_shuffled_log_is_learned_in_time_order_and_answered_in_its_own(log, skills):
    log = log.assign(time=log.time[0] + log.index)
    expected = grainwise.Engine(skills=skills).replay(log)
    shuffled = log.sample(frac=1, random_state=1)
    predictions = grainwise.Engine(skills=skills).replay(shuffled)
    assert predictions.index.equals(shuffled.index)
    assert predictions.row.tolist() == list(range(len(log)))
    assert predictions.p_correct.sort_index().equals(expected.p_correct)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_row_that_does_not_count_keeps_its_place_and_says_why(convert):
    rows = [
        ("a", "q1", "1", 1, "x", "applied"),
        ("a", "q1", "1", 2, "y", "skipped"),
        ("a", "q2", None, 1, "z", "skipped"),
        (None, None, None, None, None, "skipped"),
        ("b", "q1", "maybe", 1, "x", "rejected"),
        ("a", "q1", "1", 1, "x", "duplicate"),
        ("a", "q1", "0", 1, "x", "conflict"),
        ("b", "q2", "0", 1, "w", "applied"),
    ]
    log = pd.DataFrame(rows, columns=["student", "item", "correct", "attempt", "id", "expected"])
    predictions = pa.table(grainwise.Engine().replay(convert(log), skip_bad_rows=True, first_attempt=1)).to_pydict()
    assert predictions["status"] == log.expected.tolist()
    assert [p is not None for p in predictions["p_correct"]] == (log.expected == "applied").tolist()
    assert predictions["id"][-1] == "w"


def test_a_response_with_a_row_for_each_skill_is_predicted_once_at_its_first():
    log = pd.DataFrame({"user_id": 7, "problem_id": [1, 1, 2], "order_id": [20, 20, 10], "correct": 1})
    predictions = grainwise.Engine().replay(log.assign(skill_name=["add", "carry", "add"]))
    assert predictions.status.tolist() == ["applied", "skipped", "applied"]
    assert predictions.skills[0] == "add~~carry"
    assert predictions.p_correct[2] == 0.5 < predictions.p_correct[0]


def test_skills_may_be_lists_or_a_q_matrix(log, skills):
    expected = chances(log, skills[["item", "skill"]])
    assert chances(log, skills.groupby("item", sort=False).skill.agg(list).to_frame()) == expected
    matrix = pd.crosstab(skills["item"], skills.skill).clip(upper=1)
    assert chances(log, matrix) == pytest.approx(expected, abs=1e-4)


def test_a_matrix_has_a_row_for_each_of_its_responses():
    matrix = pd.DataFrame({"student": ["a", "b"], "q1": [1, 0], "q2": [None, 1], "q3": [0, 1]}, index=[10, 20])
    predictions = grainwise.Engine().replay(matrix)
    assert list(zip(predictions.index, predictions["item"])) == [
        (10, "q1"),
        (10, "q3"),
        (20, "q1"),
        (20, "q2"),
        (20, "q3"),
    ]


def test_a_frame_that_comes_again_counts_once_and_another_counts_too(log, caplog):
    engine, untimed = grainwise.Engine(), log.drop(columns="time")
    first, second = untimed[:3000], untimed[3000:]
    assert set(engine.replay([first, second]).file) == {"<log[0]>", "<log[1]>"}
    assert set(engine.replay(first).status) == {"duplicate"}
    assert "3000 responses were known already" in caplog.text
    assert engine.status()["responses"] == len(log)


def test_exported_responses_replay_to_the_same_students(engine, skills):
    engine.observe("=1+1", "new", True, time=datetime.date(2025, 1, 1), id="x", skill=["a", "b"])
    copy = grainwise.Engine(skills=skills)
    copy.replay(engine.export("responses"))
    assert copy.export("students").equals(engine.export("students"))


def test_an_empty_log_gives_an_empty_frame_with_the_same_columns(log):
    empty, full = (grainwise.Engine().replay(rows) for rows in (log[:0], log[:5]))
    assert len(empty) == 0 and empty.dtypes.equals(full.dtypes)


def test_bad_rows_are_named_by_position_and_nothing_is_applied(log):
    engine = grainwise.Engine()
    with pytest.raises(ValueError, match='<log>:3: `correct` is "2", not 0 or 1') as raised:
        engine.replay(log.assign(correct=log.correct.mask(log.index == 3, 2)))
    assert isinstance(raised.value, grainwise.InputError) and "pass_mark=" in raised.value.__notes__[0]
    assert engine.status()["responses"] == 0
    with pytest.raises(grainwise.InputError, match="<skills>:1: `item` is empty"):
        grainwise.Engine(skills=pd.DataFrame({"item": ["q1", None], "skill": ["a\nb", "c"]}))


def test_a_missing_column_is_named_and_can_be_mapped(log):
    renamed = log.rename(columns={"student": "who"})
    with pytest.raises(grainwise.InputError, match="^<log>: .*`student`"):
        grainwise.Engine().replay(renamed)
    assert chances(renamed, columns={"student": "who"}) == chances(log)
    with pytest.raises(grainwise.InputError):
        grainwise.Engine().replay(pd.DataFrame())
    with pytest.raises(TypeError, match="`log` is a dict; give a pandas or polars frame, or a path"):
        grainwise.Engine().replay({"student": []})
