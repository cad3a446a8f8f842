"""An engine answers as the command line does, and keeps what it is given."""

import datetime
import html
import multiprocessing
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grainwise
import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter


@pytest.mark.parametrize(
    "table", ["students", "switches", "mastery", "mastery-history", "responses", "items", "parameters", "skills"]
)
def test_each_export_equals_the_command_lines(cli, engine, same, table):
    same(engine.export(table), cli.frame(f"export {table} --state state"))


def test_queries_equal_the_command_lines(cli, engine, same):
    def ask(arguments):
        return cli.json(f"{arguments} --state state")

    assert engine.student("s001") == ask("show s001")
    assert engine.student("s001", at=datetime.date(2024, 12, 1)) == ask("show s001 --at 2024-12-01")
    assert engine.next("s001", within="algebra", limit=2) == ask("next s001 --within algebra --limit 2")
    assert engine.class_(["s001", "s002"]) == ask("class --student s001 --student s002")
    same(engine.forecast(cli.read("exam.csv")), cli.frame("forecast --exam exam.csv --state state"))
    for frame, printed, columns in [
        (engine.mastery("s001"), ask("mastery s001"), ["node", "status", "known", "reason"]),
        (engine.mastery("s001", tracked=True), ask("mastery s001 --tracked"), ["level", "node", "p"]),
        (engine.predict("s001", ["q0001", "new"]), ask("predict s001 q0001 new"), ["item", "known", "p_correct"]),
        (engine.blame("s001", "q0001"), ask("blame s001 q0001"), ["skill", "share"]),
        (engine.feedback("s001", limit=3), ask("show s001")["weakest"][:3], ["skill", "p_others"]),
        (engine.due(at="2030-01-01"), [one for own in ask("due --at 2030-01-01") for one in own["skills"]], ["skill"]),
    ]:
        same(frame[columns], pd.DataFrame(printed)[columns])
    assert engine.last_replay == cli.json("replay events.csv --skills skills.csv")


def test_a_students_past_can_be_listed(engine, log):
    assert engine.students().student.tolist() == sorted(set(log.student))
    assert engine.responses("s001")["item"].tolist() == log["item"][log.student == "s001"].tolist()
    assert engine.trajectory("s001").ability.iloc[-1] == pytest.approx(
        engine.student("s001")["ability"]["mean"], abs=1e-3
    )
    first = engine.changes(limit=2)
    assert [
        change["sequence"] for change in first["changes"] + engine.changes(first["cursor"], limit=1)["changes"]
    ] == [1, 2, 3]


def test_single_responses_are_learned_as_a_log_of_them_is(log, skills):
    log, live = log[:500], grainwise.Engine(skills=skills)
    verdicts = [live.observe(row.student, row.item, row.correct, time=row.time) for row in log.itertuples()]
    assert [one["p_correct"] for one in verdicts] == grainwise.Engine(skills=skills).replay(log).p_correct.tolist()


def test_a_response_takes_pythons_and_numpys_values():
    engine, time = grainwise.Engine(time_zone="Europe/Paris"), pd.Timestamp("2025-01-01 18:00", tz="Asia/Tokyo")
    assert engine.observe(np.int64(7), 3.0, np.True_, time=time, skill="add")["status"] == "applied"
    for same_time in [
        "2025-01-01T09:00:00Z",
        "2025-01-01 10:00",
        pd.Timestamp("2025-01-01 10:00"),
        1735722000,
        time.to_pydatetime(),
        time.date(),
    ]:
        assert engine.observe("7", "3", 1, time=same_time)["status"] == "duplicate"
    assert engine.observe(7, 4, 1, attempt=2)["status"] == "skipped"
    engine.observe(7, 5, 1, time=pd.NaT, hinted=True, skill=np.array(["add", "carry"]), tags={"unit": "sums"})
    assert engine.mastery(7).set_index("node").right.to_dict() == {"add": 1, "carry": 0}
    for message, call in [
        ("`correct` is 0.8; give True or 1", lambda: engine.observe(7, 4, 0.8)),
        ("`student` is empty", lambda: engine.observe("", 4, 1)),
        ("more than a day in the future", lambda: engine.observe(7, 4, 1, time="2999-01-01")),
    ]:
        with pytest.raises(grainwise.InputError, match=message):
            call()
    assert engine.status()["responses"] == 2 and engine.levels() == ["overall", "unit", "skill"]


def test_corrections_take_effect(engine, skills):
    engine.observe("new", "q0001", True, id="a")
    assert engine.void("new", "a") and engine.responses("new").voided.tolist() == [True]
    engine.pin("s001", "strand")
    assert engine.student("s001")["level"] == "strand"
    engine.set_override("s001", "algebra", "mastered")
    assert engine.mastery("s001", within="algebra").overridden.all()
    engine.reset("s001", "algebra")
    assert not engine.mastery("s001", within="algebra").overridden.any()
    engine.set_class("8b", ["s002", "s003"])
    assert set(engine.mastery(class_name="8b").student) == set(engine.classes()[0]["students"]) == {"s002", "s003"}
    assert engine.merge("s002", into="s003")["moved"] == 200 and engine.erase("s004")["erased"] == 1
    assert engine.rebuild(levels="strand")["needs_rebuild"] and engine.levels() == ["overall", "strand"]
    with pytest.raises(LookupError, match='there is no student "s004"'):
        engine.student("s004")


def test_another_engine_starts_from_exported_parameters(engine, skills):
    frozen = grainwise.Engine(skills=skills, parameters=engine.export("parameters"), freeze=True)
    assert frozen.predict("new", skills["item"]).equals(engine.predict("new", skills["item"]))
    frozen.observe("new", "q0001", True)
    assert frozen.export("parameters").equals(engine.export("parameters"))


def test_what_was_acknowledged_outlives_a_kill_and_opens_in_the_command_line(cli, tmp_path):
    script = """import os, sys, grainwise
engine = grainwise.Engine(sys.argv[1], skills="skills.csv", mastery={"confidence": 0.9})
engine.replay("events.csv")
engine.observe("s001", "q0001", True)
os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False, cwd=cli.folder).returncode == -9
    with grainwise.Engine(tmp_path) as engine:
        assert engine.status()["responses"] == 6001 and engine.settings()["mastery"]["confidence"] == 0.9
        other = [sys.executable, "-c", "import sys, grainwise; grainwise.Engine(sys.argv[1])", tmp_path]
        assert (
            b"grainwise.StateError: %s is in use" % bytes(tmp_path)
            in subprocess.run(other, check=False, capture_output=True).stderr
        )
    with pytest.raises(grainwise.InputError, match="closed"):
        engine.status()
    assert cli.json(f"status --state {tmp_path}")["responses"] == 6001


def test_a_cell_that_opens_a_state_can_be_run_again_even_after_deleting_it(cli, tmp_path):
    state = tmp_path / "state"
    first, second = grainwise.Engine(state), grainwise.Engine(state / ".." / "state")
    first.observe("a", "q1", True)
    first.close()
    assert second.observe("b", "q1", True)["status"] == "applied" and second.status()["responses"] == 2
    shutil.rmtree(state)
    with grainwise.Engine(state) as third:
        third.observe("c", "q1", True)
        with pytest.raises(grainwise.InputError, match="has been deleted"):
            second.status()
    assert cli.json(f"check --state {state}")["responses"] == 1


def test_a_course_has_its_own_students(tmp_path):
    with grainwise.Engine(tmp_path, course="french") as french, grainwise.Engine(tmp_path) as default:
        french.observe("a", "q1", True)
        assert default.status()["responses"] == 0 and default.courses()[0]["responses"] == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_cannot_write_to_its_parents_state(tmp_path):
    def child():
        with pytest.raises(grainwise.StateError, match="belongs to the process that opened it"):
            engine.observe("a", "q1", True)

    with grainwise.Engine(tmp_path) as engine:
        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join()
        assert process.exitcode == 0


def test_threads_share_an_engine():
    engine = grainwise.Engine()
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda n: engine.observe(n % 10, "q", True, id=n % 500), range(2000)))
    assert sum(verdict["status"] == "applied" for verdict in verdicts) == engine.status()["responses"] == 500


def test_a_notebook_shows_a_students_or_a_classs_page_with_names_as_text(engine):
    name = '"><script>alert(1)</script>'
    engine.observe(name, "q0001", True)
    for report, page in [
        (engine.student(name), engine.page(student=name)),
        (engine.class_([name, "s001"], within="algebra"), engine.page(students=[name, "s001"], within="algebra")),
    ]:
        shown = DisplayFormatter().format(report)[0]["text/html"]
        title = page[page.index("<h1>") : page.index("</h1>")]
        assert shown.startswith("<iframe sandbox") and html.escape(title) in shown
        assert "<script" not in html.unescape(shown)
        assert pickle.loads(pickle.dumps(report)) == report
    assert "text/html" not in DisplayFormatter().format(engine.student("s001", at="2024-12-01"))[0]


def test_wrong_arguments_are_named(engine, log):
    for error, message, call in [
        (TypeError, "no keyword 'skils'", lambda: grainwise.Engine(skils=log)),
        (
            grainwise.InputError,
            "`mastery`: unknown field `confidnce`",
            lambda: grainwise.Engine(mastery={"confidnce": 1}),
        ),
        (grainwise.InputError, "`time_unit`: unknown variant `days`", lambda: grainwise.Engine(time_unit="days")),
        (grainwise.InputError, "`table`: unknown variant `pupils`", lambda: engine.export("pupils")),
        (grainwise.InputError, '"soon" is not a date', lambda: engine.due(at="soon")),
        (TypeError, "give one of its columns", lambda: engine.mastery(log)),
        (TypeError, "None is no name", lambda: engine.predict([None], "q0001")),
    ]:
        with pytest.raises(error, match=message):
            call()
