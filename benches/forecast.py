#!/usr/bin/env python3
"""Exam forecasts: on simulated exams, and on a real course with a late module as the exam.

Usage: forecast.py GRAINWISE [DATA_DIR MODULE...]

DATA_DIR has events.csv, students.csv (student, split) and a skills.csv with a `module` column. The training students'
whole logs are replayed, and each test student's up to their first response to MODULE. The exam is the module's items
that the student then answered, at least 20, and scores are shares of them. The rival is a regression of the training
students' real scores on their earlier accuracy. The exam's first six items are also forecast as a quiz.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from replays import Row, held_out, read, run, run_csv, write

LEAST_RESPONSES = 20
QUIZ_ITEMS = 6


def covers(forecast: Row, score: float) -> bool:
    return float(forecast["low"]) <= score <= float(forecast["high"])


def simulated(binary: str, folder: Path, responses: int, seed: int) -> tuple[float, float, float]:
    run(binary, "simulate", "--students", 300, "--responses", responses, "--seed", seed, "--out", folder)
    run(binary, "replay", folder / "events.csv", "--skills", folder / "skills.csv", "--state", folder / "state")
    scores = {row["student"]: float(row["score"]) for row in read(folder / "students.csv")}
    forecasts = run_csv(binary, "forecast", "--state", folder / "state", "--exam", folder / "exam.csv")
    errors = [scores[row["student"]] - float(row["expected"]) for row in forecasts]
    covered = statistics.mean(covers(row, scores[row["student"]]) for row in forecasts)
    return covered, statistics.mean(map(abs, errors)), statistics.mean(errors)


def accuracy(rows: list[Row]) -> float:
    return statistics.mean(int(row["correct"]) for row in rows)


def real(binary: str, folder: Path, data: Path, module: str) -> None:
    items = {row["item"] for row in read(data / "skills.csv") if row["module"] == module}
    test, logs = held_out(data), defaultdict(list)
    for row in read(data / "events.csv"):
        logs[row["student"]].append(row)
    earlier = {student: list(takewhile(lambda row: row["item"] not in items, log)) for student, log in logs.items()}
    exams = {
        student: list({row["item"]: row for row in reversed(log) if row["item"] in items}.values())
        for student, log in logs.items()
    }
    sitting = [student for student in logs if min(len(earlier[student]), len(exams[student])) >= LEAST_RESPONSES]
    trained = [student for student in sitting if student not in test]
    line = statistics.linear_regression([accuracy(earlier[s]) for s in trained], [accuracy(exams[s]) for s in trained])

    known = [row for student, log in logs.items() if student not in test for row in log]
    events = write(folder / "events.csv", known + [row for student in sorted(test) for row in earlier[student]])
    run(binary, "replay", events, "--skills", data / "skills.csv", "--state", folder / "state")

    def forecast_of(student: str, questions: list[Row]) -> Row:
        exam = write(folder / "exam.csv", [{"item": row["item"]} for row in questions])
        return run_csv(binary, "forecast", "--state", folder / "state", "--exam", exam, "--student", student)[0]

    errors, rival, covered, quizzes = [], [], [], []
    for student in (student for student in sitting if student in test):
        forecast, quiz = forecast_of(student, exams[student]), exams[student][:QUIZ_ITEMS]
        quizzes.append(covers(forecast_of(student, quiz), round(accuracy(quiz) * QUIZ_ITEMS)))
        share, size = accuracy(exams[student]), len(exams[student])
        errors.append(share - float(forecast["expected"]) / size)
        rival.append(abs(share - line.intercept - line.slope * accuracy(earlier[student])))
        covered.append(covers(forecast, round(share * size)))
    print(
        f"{data.name}, {module}, {len(errors)} students: covered {statistics.mean(covered):.0%},"
        f" MAD {statistics.mean(map(abs, errors)):.4f} (regression {statistics.mean(rival):.4f}),"
        f" MD {statistics.mean(errors):+.4f}; quiz covered {statistics.mean(quizzes):.0%}"
    )


def main(binary: str, data: str = "", *modules: str) -> None:
    for responses in (20, 100, 300, 1000):
        runs = []
        for seed in (1, 2, 3):
            with tempfile.TemporaryDirectory() as scratch:
                runs.append(simulated(binary, Path(scratch), responses, seed))
        covered, mad, md = map(statistics.mean, zip(*runs, strict=True))
        print(f"simulated, {responses} responses: covered {covered:.1%}, MAD {mad:.2f}, MD {md:+.2f} of 39 points")
    for module in modules:
        with tempfile.TemporaryDirectory() as scratch:
            real(binary, Path(scratch), Path(data), module)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
