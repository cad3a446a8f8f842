"""Count the responses and right answers in other systems' exports, sharing no code with grainwise.

Usage: formats_count.py FILE...    Compare with `cargo bench --bench formats -- FILE...`.
"""

import csv
import gzip
import json
import sys
from pathlib import Path
from typing import Any


def statement_outcomes(parsed: Any) -> list[bool]:
    outcomes = []
    for statement in parsed if isinstance(parsed, list) else [parsed]:
        result = statement.get("result", {})
        is_answer = statement["verb"]["id"].endswith(("/answered", "/evaluated"))
        if is_answer and statement["object"].get("objectType") != "GroupActivity":
            if "success" in result:
                outcomes.append(result["success"])
            elif "score" in result:
                outcomes.append(result["score"]["raw"] == result["score"]["max"])
    return outcomes


def row_outcomes(rows: list[dict[str, str]]) -> list[bool]:
    if "order_id" in rows[0]:
        return list({row["order_id"]: row["correct"] == "1" for row in rows}.values())
    if "Correct First Attempt" in rows[0]:
        return [row["Correct First Attempt"] == "1" for row in rows if row["Correct First Attempt"]]
    if "First Attempt" in rows[0]:
        return [row["First Attempt"] == "correct" for row in rows if row["First Attempt"] != "unknown"]
    step = ("Anon Student Id", "Level (", "Problem Name", "Step Name", "Problem View")
    first: dict[tuple[str, ...], bool] = {}
    for row in sorted(rows, key=lambda row: row["Time"]):
        if row["Step Name"] and row["Outcome"] in ("CORRECT", "INCORRECT", "HINT"):
            first.setdefault(tuple(row[name] for name in row if name.startswith(step)), row["Outcome"] == "CORRECT")
    return list(first.values())


def outcomes_in(path: Path) -> list[bool]:
    content = path.read_bytes()
    text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode("latin-1")
    if path.suffix == ".json":
        return statement_outcomes(json.loads(text))
    lines = text.split("\n")
    if "\t" in lines[0]:
        return row_outcomes(list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)))
    return row_outcomes(list(csv.DictReader(lines)))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        found = outcomes_in(Path(name))
        print(f"{name}: {len(found)} responses, {sum(found)} right")
