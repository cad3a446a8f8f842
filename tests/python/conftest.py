import io
import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

BINARY = os.environ.get("GRAINWISE", Path(__file__).parents[2] / "target/debug/grainwise")
TEXT = dict.fromkeys(["student", "item", "id", "skills", "fold"], "str")


class Command:
    """The real command line, in a folder that holds simulated files."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, arguments):
        done = subprocess.run(
            [BINARY, *arguments.split()], check=False, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, arguments):
        return json.loads(self(arguments + " --json"))

    def frame(self, arguments):
        return pd.read_csv(io.StringIO(self(arguments)), dtype=TEXT)

    def read(self, name):
        return pd.read_csv(self.folder / name, dtype=TEXT)


@pytest.fixture(scope="session")
def cli(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("simulated"))
    command("simulate --students 30 --responses 200 --paper-shaped --out .")
    command("replay events.csv --skills skills.csv --state state")
    return command


@pytest.fixture
def log(cli):
    return cli.read("events.csv")


@pytest.fixture
def skills(cli):
    return cli.read("skills.csv")


@pytest.fixture
def engine(log, skills):
    import grainwise

    with grainwise.Engine(skills=skills) as engine:
        engine.replay(log)
        yield engine


@pytest.fixture
def same():
    """Asserts that a frame holds what some CSV does, to the six decimals of that."""

    def check(frame, printed):
        assert list(frame.columns) == list(printed.columns)
        assert len(frame) == len(printed) > 0
        for name in frame.columns:
            own, other = frame[name].reset_index(drop=True), printed[name]
            assert own.isna().tolist() == other.isna().tolist(), name
            own, other = own.dropna(), other.dropna()
            if own.dtype.kind == "M":
                assert own.tolist() == pd.to_datetime(other, format="ISO8601", utc=True).tolist(), name
            elif own.dtype.kind in "bif":
                assert own.astype(float).tolist() == pytest.approx(other.astype(float).tolist(), abs=6e-7, rel=1e-6), (
                    name
                )
            else:
                assert own.tolist() == other.astype(str).tolist(), name

    return check
