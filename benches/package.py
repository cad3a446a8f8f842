"""The Python package's figures. It needs a release build of the package, and polars.

    package.py speed BINARY DATA_DIR...   replays from frames and from CSV
    package.py calls                      queries and corrections, on a small and a large simulated engine
    package.py pybkt DATA_DIR...          five folds beside pyBKT, which needs scikit-learn below 1.6
    package.py rivals DATA_DIR...         the finest skills against a shuffled copy, in both orders
    package.py items                      how often the items' intervals cover simulated truths

A DATA_DIR holds events.csv and skills.csv.
"""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from random import sample
from statistics import median

import grainwise
import numpy as np
import pandas as pd
import polars as pl

RUNS, CALLS = 25, 9


def best_seconds(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The calls take turns in random order, so that a slow spell of the machine, or a cold start, falls on all."""
    orders = (sample(list(calls), len(calls)) for _ in range(RUNS))
    times = [{name: timeit.timeit(calls[name], number=1) for name in order} for order in orders]
    return {name: min(run[name] for run in times) for name in calls}


def replay(log: Path | pd.DataFrame | pl.DataFrame, skills: Path | pd.DataFrame | pl.DataFrame) -> object:
    return grainwise.Engine(skills=skills, progress=False).replay(log)


def speed(binary: str, *folders: str) -> None:
    for folder in map(Path, folders):
        log, skills = folder / "events.csv", folder / "skills.csv"
        command = partial(subprocess.run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        seconds = best_seconds(
            {
                "pandas": partial(replay, pd.read_csv(log), pd.read_csv(skills)),
                "polars": partial(replay, *(pl.read_csv(file, infer_schema_length=None) for file in (log, skills))),
                "CSV": partial(replay, log, skills),
                "command": partial(command, [binary, "replay", log, "--skills", skills, "--predictions", "-"]),
                "command, no predictions": partial(command, [binary, "replay", log, "--skills", skills]),
            }
        )
        print(folder.name, "; ".join(f"{name} {1e3 * own:.0f} ms" for name, own in seconds.items()), sep=": ")


def observing() -> None:
    log, skills, _, _ = grainwise.simulate(students=1000, responses=100)
    engine, rows = grainwise.Engine(skills=skills), list(log.itertuples())
    began = time.perf_counter()
    for row in rows:
        engine.observe(row.student, row.item, row.correct)
    print(f"observe: {1e6 * (time.perf_counter() - began) / len(rows):.1f} µs")
    engine, began = grainwise.Engine(skills=skills), time.perf_counter()
    for row in rows:
        engine.observe(row.student, row.item, row.correct, time=row.time, id=row.Index)
    print(f"observe, with a Timestamp and an id: {1e6 * (time.perf_counter() - began) / len(rows):.1f} µs")


def call_times(students: int, history: int) -> dict[str, float]:
    """Median seconds, among `students` with 100 responses each, for one more who has `history` of them."""
    log, skills, _, exam = grainwise.simulate(students=students, responses=100)
    own = log.sample(history, replace=True, random_state=1).assign(student="one", id=range(history))
    own["time"] = log.time.min() + pd.to_timedelta(own["id"], unit="min")
    engine, numbers = grainwise.Engine(skills=skills, progress=False), count()
    engine.replay([log, own])
    names, item, unit, middle = list(log.student.unique()), log.item.iloc[0], skills.iloc[0, 1], own.time.median()
    engine.set_class("class", names[:30])
    timed: dict[str, Callable[[], object]] = {
        "student": lambda: engine.student("one"),
        "student, earlier": lambda: engine.student("one", at=middle),
        "next": lambda: engine.next("one"),
        "next, placing": lambda: engine.next("one", placement=20),
        "predict": lambda: engine.predict("one", item),
        "blame": lambda: engine.blame("one", item),
        "feedback": lambda: engine.feedback("one"),
        "mastery": lambda: engine.mastery("one"),
        "due": lambda: engine.due("one"),
        "responses": lambda: engine.responses("one"),
        "trajectory": lambda: engine.trajectory("one"),
        "changes": lambda: engine.changes(student="one"),
        "page, student": lambda: engine.page(student="one"),
        "page": engine.page,
        "class_": lambda: engine.class_(class_name="class"),
        "status": engine.status,
        "students": engine.students,
        "mastery of all": engine.mastery,
        "due of all": engine.due,
        "forecast of all": lambda: engine.forecast(exam),
        "export responses": lambda: engine.export("responses"),
        "export items": lambda: engine.export("items"),
        "void": lambda: engine.void("one", next(numbers)),
        "late": lambda: engine.observe("one", item, True, time=middle, id=f"late{next(numbers)}"),
        "pin": lambda: engine.pin("one", [None, "overall"][next(numbers) % 2]),
        "set_override": lambda: engine.set_override("one", unit, "mastered" if next(numbers) % 2 else None),
        "reset": lambda: engine.reset("one", unit),
        "place": lambda: engine.place("one"),
        "set_class": lambda: engine.set_class("class", sample(names[:60], 30)),
        "reset_item": lambda: engine.reset_item(item),
        "merge": lambda: engine.merge(names.pop(), "one"),
        "erase": lambda: engine.erase(names.pop()),
    }
    return {name: median(timeit.repeat(call, number=1, repeat=CALLS)) for name, call in timed.items()}


def calls() -> None:
    observing()
    small, large = call_times(1000, 100), call_times(10_000, 100_000)
    for name in small:
        print(f"{name}: {1e3 * small[name]:.2f} ms; {1e3 * large[name]:.2f} ms")


def auc_and_rmse(correct: pd.Series, p: pd.Series) -> str:
    right, wrong = correct.sum(), (1 - correct).sum()
    auc = (p.rank()[correct == 1].sum() - right * (right + 1) / 2) / right / wrong
    return f"AUC {auc:.4f}, RMSE {np.sqrt(((p - correct) ** 2).mean()):.4f}"


def pybkt(*folders: str) -> None:
    """pyBKT runs at its defaults. It takes one skill a response, so each combination is a skill of its own."""
    from pyBKT.models import Model

    for folder in map(Path, folders):
        log, skills = pd.read_csv(folder / "events.csv"), pd.read_csv(folder / "skills.csv")
        began = time.perf_counter()
        own = grainwise.cross_validate(log, skills.iloc[:, [0, -1]], progress=False).predictions
        seconds, scored = time.perf_counter() - began, own[own.status == "applied"]
        print(f"{folder.name}: grainwise {auc_and_rmse(scored.correct.astype(int), scored.p_correct)}, {seconds:.2f} s")

        names = [f"k{code}x" for code in scored.skills.factorize(use_na_sentinel=False)[0]]
        table = pd.DataFrame({"user_id": scored.student, "skill_name": names, "correct": scored.correct.astype(int)})
        table["order_id"] = scored.time.rank(method="first") if scored.time.notna().all() else scored.row
        predicted, began = [], time.perf_counter()
        for fold in sorted(set(scored.fold)):
            model = Model(seed=1)
            model.fit(data=table[scored.fold != fold].copy())
            predicted.append(model.predict(data=table[scored.fold == fold].copy()))
        seconds, peer = time.perf_counter() - began, pd.concat(predicted)
        # It gives up on a skill now and then.
        p = peer.correct_predictions.fillna(0.5)
        print(f"{folder.name}: pyBKT {auc_and_rmse(peer.correct, p)}, {seconds:.1f} s", flush=True)


def rivals(*folders: str) -> None:
    for folder in map(Path, folders):
        skills = pd.read_csv(folder / "skills.csv").iloc[:, [0, -1]].set_axis(["item", "real"], axis=1)
        skills["shuffled"] = skills.real.sample(frac=1, random_state=1).to_numpy()
        for columns in (["item", "real", "shuffled"], ["item", "shuffled", "real"]):
            began = time.perf_counter()
            comparison = grainwise.compare(folder / "events.csv", skills[columns], progress=False)
            print(f"{folder.name}, {columns}, {time.perf_counter() - began:.1f} s\n{comparison}")


def items() -> None:
    """Two-parameter logistic items, whose truths are put on the scale of the average student."""
    designs = [(60, 100, 1.0), (300, 100, 1.0), (1000, 100, 0.6), (1000, 100, 1.6), (5000, 100, 1.0), (3000, 20, 1.0)]
    for seed, (students, answers, sd) in enumerate(designs, 100):
        random = np.random.default_rng(seed)
        ability, difficulty = random.normal(0, sd, students), random.normal(0, 1, 200)
        discrimination = np.exp(random.normal(0, 0.3, 200))
        student, item = (
            np.repeat(range(students), answers),
            random.random((students, 200)).argsort()[:, :answers].ravel(),
        )
        logit = discrimination[item] * (ability - ability.mean())[student] - difficulty[item]
        log = pd.DataFrame({"student": student, "item": item, "correct": random.logistic(size=len(item)) < logit})
        engine = grainwise.Engine(
            skills=pd.DataFrame({"item": range(200), "skill": list("abcde") * 40}), progress=False
        )
        engine.replay(log)
        table = engine.export("items")
        for name, truths in (("difficulty", difficulty), ("discrimination", discrimination)):
            truth = truths[table["item"].astype(int)]
            covered = (abs(table[name] - truth) < 1.96 * table[f"{name}_se"]).mean()
            figures = f"correlation {np.corrcoef(table[name], truth)[0, 1]:.3f}, covered {covered:.0%}"
            print(f"{students} students × {answers}, sd {sd}: {name}: {figures}")


if __name__ == "__main__":
    benchmarks: list[Callable[..., None]] = [speed, calls, pybkt, rivals, items]
    {benchmark.__name__: benchmark for benchmark in benchmarks}[sys.argv[1]](*sys.argv[2:])
