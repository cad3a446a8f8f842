"""Long calls let other threads run, show progress, and stop at Ctrl-C."""

import os
import signal
import threading

import grainwise
import pytest


@pytest.fixture(scope="module")
def large():
    return grainwise.simulate(students=3000, responses=300)


def interrupt_when(is_due):
    """From another thread, which can run only while the call has let go of the GIL."""

    def watch():
        while not is_due():
            threading.Event().wait(0.005)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


def test_an_interrupted_replay_keeps_its_beginning_and_can_be_run_again(large, tmp_path):
    with grainwise.Engine(tmp_path, skills=large.skills) as engine:
        interrupt_when(lambda: engine.status()["responses"] > 0)
        with pytest.raises(KeyboardInterrupt):
            engine.replay(large.log)
        learned = engine.status()["responses"]
        assert 0 < learned < len(large.log)
        assert (engine.replay(large.log).status == "duplicate").sum() == learned
        whole = grainwise.Engine(skills=large.skills)
        whole.replay(large.log)
        assert engine.export("students").equals(whole.export("students"))


def test_an_interrupted_rebuild_changes_nothing(large, tmp_path):
    with grainwise.Engine(tmp_path, skills=large.skills) as engine:
        engine.replay(large.log)
        before = engine.export("students")
        interrupt_when((tmp_path / "journal.next").exists)
        with pytest.raises(KeyboardInterrupt):
            engine.rebuild(levels="strand")
        assert engine.export("students").equals(before) and not (tmp_path / "journal.next").exists()
        assert engine.observe("new", "q0001", True)["status"] == "applied"


def test_a_cross_validation_of_many_minutes_shows_its_progress_and_stops(large, capsys):
    shown = []
    interrupt_when(lambda: shown.append(capsys.readouterr().err) or "cross-validating" in "".join(shown))
    with pytest.raises(KeyboardInterrupt):
        grainwise.cross_validate(large.log, large.skills, folds=1000)
    assert "%|" in "".join(shown)
