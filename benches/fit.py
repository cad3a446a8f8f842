"""Times `grainwise fit` and `grainwise study` as whole processes.

  fit.py peer DATA_DIR GLMM_R [--best GLMM_JSON]   each level, beside glmmTMB run by that R script
  fit.py paper                                     the whole study of the paper-shaped fixture
  fit.py large [--students N] [--responses N] [--skills N]   a simulated log, 10 million responses by default
"""

import argparse
import csv
import json
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MONTH = 30 * 86400


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s ({self.cpu_seconds:.3f} s of CPU, {self.mebibytes:.0f} MiB)"


def run(command: list[str | Path], output: Path) -> Run:
    with output.open("wb") as out:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median_run(command: list[str | Path], output: Path) -> Run:
    runs = [run(command, output) for _ in range(9)]
    middle = statistics.median_low(one.seconds for one in runs)
    return next(one for one in runs if one.seconds == middle)


def gaps(fit: dict[str, Any], peer: dict[str, Any]) -> str:
    """How our fit differs from a peer's, whose fixed effects have R's names."""
    text = f"log likelihood {fit['log_likelihood'] - peer['log_likelihood']:+.4f}"
    if "fixed" not in peer:
        return text
    effect_gap = error_gap = 0.0
    for skill in fit["skills"]:
        own = f"skill{skill['skill']}"
        names = ("(Intercept)", "months") if fit["level"] == "overall" else (own, f"{own}:months")
        for term, name in zip(("intercept", "slope"), names, strict=True):
            effect_gap = max(effect_gap, abs(skill[term] - peer["fixed"][name]))
            if isinstance(peer["fixed_se"][name], float):
                error_gap = max(error_gap, abs(skill[f"{term}_se"] / peer["fixed_se"][name] - 1))
    return f"{text}, fixed effects within {effect_gap:.5f}, standard errors within {error_gap:.3%}"


def beside_peer(args: argparse.Namespace, scratch: Path) -> None:
    with (args.data / "skills.csv").open() as table:
        levels = ["overall", *next(csv.reader(table))[1:]]
    for level in levels:
        inputs = [args.data / "events.csv", "--skills", args.data / "skills.csv", "--year-start", "2004-09-01"]
        ours = median_run([args.binary, "fit", *inputs, "--level", level, "--json"], scratch / "fit.json")
        fit = json.loads((scratch / "fit.json").read_text())
        print(f"{level}: grainwise {ours}, log likelihood {fit['log_likelihood']:.3f}", flush=True)
        if args.best:
            print(f"  against the best known: {gaps(fit, json.loads(args.best.read_text())[level])}", flush=True)
        theirs = run(["Rscript", args.script, args.data, level, "glmmTMB", scratch / "peer.json"], scratch / "r.txt")
        peer = json.loads((scratch / "peer.json").read_text())
        times, fit_alone = theirs.seconds / ours.seconds, peer["cpu_seconds"] / ours.cpu_seconds
        print(f"  glmmTMB {theirs}: {times:.0f} times as long; {fit_alone:.0f} times the CPU for its fit alone")
        print(f"  against glmmTMB: {gaps(fit, peer)}", flush=True)


def paper_sized(args: argparse.Namespace, scratch: Path) -> None:
    folder = ROOT / "fixtures" / "study"
    tables = [part for name in ("skills", "students", "exam") for part in (f"--{name}", folder / f"{name}.csv")]
    groups = ["--group-by", "school", "--group-by", "performance"]
    command = [args.binary, "study", folder / "events.csv.gz", *tables, *groups, "--out", scratch / "study"]
    print(f"study: {median_run(command, scratch / 'study.txt')}")


def write_log(path: Path, students: int, responses: int, skills: int) -> None:
    """Draws from the paper's model. Every response is to a random skill, which is the hardest case for the fit."""
    draw = random.Random(1)
    effects = [(draw.gauss(0, 1), draw.gauss(0.05, 0.05)) for _ in range(skills)]
    with path.open("w") as log:
        log.write("student,skill,time,correct\n")
        for student in range(students):
            ability, growth = draw.gauss(0, 0.8), draw.gauss(0, 0.1)
            for _ in range(responses):
                skill, months = int(draw.random() * skills), 9 * draw.random()
                logit = effects[skill][0] + ability + months * (effects[skill][1] + growth)
                correct = draw.random() * (1 + math.exp(-logit)) < 1
                log.write(f"s{student},k{skill},{1725148800 + int(months * MONTH)},{correct:d}\n")


def large(args: argparse.Namespace, scratch: Path) -> None:
    write_log(scratch / "events.csv", args.students, args.responses, args.skills)
    took = run([args.binary, "fit", scratch / "events.csv", "--level", "skill", "--json"], scratch / "fit.json")
    fit = json.loads((scratch / "fit.json").read_text())
    print(f"{fit['responses']} responses, {len(fit['students'])} students, {len(fit['skills'])} skills: {took}")
    print(f"converged: {fit['converged']}; sds {fit['sd_intercept']:.3f} and {fit['sd_slope']:.3f}, truly 0.8 and 0.1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target" / "release" / "grainwise")
    commands = parser.add_subparsers(required=True)
    peer = commands.add_parser("peer")
    peer.add_argument("data", type=Path)
    peer.add_argument("script", type=Path)
    peer.add_argument("--best", type=Path)
    peer.set_defaults(run=beside_peer)
    commands.add_parser("paper").set_defaults(run=paper_sized)
    sized = commands.add_parser("large")
    for name, default in (("students", 10_000), ("responses", 1_000), ("skills", 1_000)):
        sized.add_argument(f"--{name}", type=int, default=default)
    sized.set_defaults(run=large)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.run(args, Path(scratch))


if __name__ == "__main__":
    main()
