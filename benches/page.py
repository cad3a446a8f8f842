#!/usr/bin/env python3
"""The time of each view of the live page, with 100,000 simulated students and with 100,000 skills.

Usage: page.py GRAINWISE [SCALE]     (default: 100000)

Each view is asked for five times. The first is of students who are not in memory.
"""

import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from scale import Daemon, measure, replay, simulate


def time_views(binary: str, scratch: Path) -> None:
    item, unit, *_, skill = (scratch / "skills.csv").read_text().splitlines()[1].split(",")
    daemon = Daemon(binary, scratch / "state")
    daemon.call("/v1/students")
    students = [one["student"] for one in json.loads(daemon.content)["students"]]
    for name, members in (("small", students[:30]), ("large", students[-200:])):
        daemon.call(f"/v1/classes/{name}", {"students": members}, "PUT")
    daemon.stop()
    daemon = Daemon(binary, scratch / "state")
    for query in (
        "class=large", "class=small", f"class=small&within={unit}", f"student={students[40]}", "", "view=content",
        "view=items&page=9", "view=skills", f"skill={skill}", f"item={item}", "find=", "find=1", f"find={skill}",
    ):
        times = [daemon.call(f"/?{query}") for _ in range(5)]
        print(f"  /?{query}: first {times[0]:.0f} ms, median {statistics.median(times):.0f} ms, "
              f"{len(daemon.content) // 1024} KiB")
    daemon.stop()


def many_skills(binary: str, count: int, scratch: Path) -> None:
    """200 students, who between them answer each skill's two items, and have a few more in common."""
    table = (f"q{skill}-{n},u{skill // 1000},t{skill // 10},k{skill}\n" for skill in range(count) for n in range(2))
    (scratch / "skills.csv").write_text("item,unit,topic,skill\n" + "".join(table))
    turns = [(skill % 200, skill) for skill in range(count)] + [(n % 200, n // 200) for n in range(10_000)]
    rows = (f"s{who},q{skill}-{n % 2},{int(random.random() < 0.6)}\n" for who, skill in turns for n in range(4))
    (scratch / "log.csv").write_text("student,item,correct\n" + "".join(rows))
    log, skills, state = (str(scratch / name) for name in ("log.csv", "skills.csv", "state"))
    measure([binary, "replay", log, "--skills", skills, "--state", state])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    random.seed(1)
    scale = int((sys.argv[2:] or ["100000"])[0])
    with tempfile.TemporaryDirectory() as folder:
        print(f"{scale:,} students")
        simulate(sys.argv[1], f"{scale}x100", Path(folder))
        replay(sys.argv[1], "in time order", Path(folder))
        time_views(sys.argv[1], Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        print(f"{scale:,} skills")
        many_skills(sys.argv[1], scale, Path(folder))
        time_views(sys.argv[1], Path(folder))
