"""Cross-validation, comparisons, fits and studies equal the command line's."""

import grainwise
import numpy as np
import pandas as pd
import polars as pl
import pytest


@pytest.mark.parametrize(("flag", "learn_from_test"), [("", False), ("--learn-from-test", True)])
def test_cross_validation_equals_the_command_lines(cli, log, skills, same, flag, learn_from_test):
    arguments = f"cross-validate events.csv --skills skills.csv --folds 3 --seed 7 {flag}"
    results = grainwise.cross_validate(log, skills, folds=3, seed=7, learn_from_test=learn_from_test)
    assert results == cli.json(arguments) and repr(results) == cli(arguments)
    same(results.predictions.drop(columns="status"), cli.frame(f"{arguments} --predictions -"))
    same(results.folds, pd.DataFrame(results["folds"]))


def test_given_folds_are_kept_and_untested_students_keep_their_rows(log, skills):
    folds = pd.DataFrame({"student": log.student.unique()}).assign(fold=[1, 2, None] * 10)
    predictions = grainwise.cross_validate(log, skills, folds=folds).predictions
    expected = log.student.map(folds.set_index("student").fold)
    assert predictions.fold.astype(float).equals(expected.rename("fold"))
    assert predictions.p_correct.isna().equals(expected.isna())


def test_a_comparison_equals_the_command_lines_and_takes_named_tables(cli, log, skills):
    results = grainwise.compare(log, skills, levels=["skill", "strand"])
    assert results == cli.json("compare events.csv --skills skills.csv --levels strand,skill")
    tables = {level: pl.from_pandas(skills[["item", level, "scaffold_of"]]) for level in ["skill", "strand"]}
    assert grainwise.compare(pl.from_pandas(log), tables).models.equals(pl.from_pandas(results.models))
    losses = results.models.log_loss
    assert np.allclose(results.models.log_loss_difference, losses - losses.min())


def test_a_fit_equals_the_command_lines(cli, log, skills, engine, same):
    printed = cli.json("fit events.csv --skills skills.csv --level strand --credit-blame --out fit")
    for fit in grainwise.fit(log, skills, level="strand", credit_blame=True), engine.fit("strand", credit_blame=True):
        assert fit == printed
        for table in ["fits", "skill_effects", "student_effects"]:
            same(getattr(fit, table), cli.read(f"fit/{table}.csv"))


def test_a_study_equals_the_command_lines(cli, log, skills, engine):
    flags = "--students students.csv --exam exam.csv --group-by score --min-days 1 --out study"
    printed = cli.json(f"study events.csv --skills skills.csv {flags}")
    design = {"students": cli.read("students.csv"), "exam": cli.read("exam.csv"), "group_by": "score", "min_days": 1}
    for study in grainwise.study(log, skills, **design), engine.study(**design):
        assert study == printed
        for file in (cli.folder / "study").glob("*.csv"):
            assert getattr(study, file.stem).shape == pd.read_csv(file).shape
        assert "<iframe" in study._repr_html_()


def test_simulated_frames_are_the_simulated_files(cli, same):
    simulation = grainwise.simulate(30, 200, paper_shaped=True)
    same(simulation.log, cli.read("events.csv").assign(time=lambda log: pd.to_datetime(log.time, unit="s")))
    same(simulation.skills, cli.read("skills.csv"))
    same(simulation.students, cli.read("students.csv"))
    assert simulation.exam["item"].tolist() == cli.read("exam.csv")["item"].tolist()
