"""Compare the responses and right answers that `grainwise replay` finds in other systems' exports with a count that
shares no code with it.

Usage: formats_count.py GRAINWISE FILE...
"""

import csv
import gzip
import json
import re
import subprocess
import sys
import tempfile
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


def json_outcomes(parsed: Any) -> list[bool]:
    if isinstance(parsed, list) or "verb" in parsed:
        return statement_outcomes(parsed)
    if "action" in parsed:
        score = parsed.get("generated", {}).get("score")
        return [score["scoreGiven"] == score["maxScore"]] if parsed["action"] == "Graded" else []
    check = parsed.get("event", parsed.get("data"))
    is_graded = parsed["name"] == "problem_check" and isinstance(check, dict) and "correct_map" in check
    return [part["correctness"] == "correct" for part in check["correct_map"].values()] if is_graded else []


def row_outcomes(rows: list[dict[str, str]]) -> list[bool]:
    if "answered_correctly" in rows[0]:
        return [row["answered_correctly"] == "1" for row in rows if row["content_type_id"] == "0"]
    if "review_rating" in rows[0]:
        return [row["review_rating"] != "1" for row in rows if row["review_rating"] != "0"]
    if set(rows[0].values()) <= {"0", "1"}:
        return [cell == "1" for row in rows for cell in row.values()]
    if "order_id" in rows[0]:
        marked = [row for row in rows if row["answer_type"] != "open_response"]
        return list({row["order_id"]: row["correct"] == "1" for row in marked}.values())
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
        return json_outcomes(json.loads(text))
    lines = text.split("\n")
    if lines[0].strip().isdigit():
        return [cell == "1" for line in lines[2::3] for cell in re.findall("[01]", line)]
    if "\t" in lines[0]:
        return row_outcomes(list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)))
    return row_outcomes(list(csv.DictReader(lines)))


def replayed_outcomes(binary: str, path: Path) -> list[bool]:
    # DataShop exports may have more KC models than can run at once, and any one gives the same responses.
    model = re.search(r"\tKC \((.*?)\)", path.read_text("latin-1")) if path.suffix == ".txt" else None
    levels = ["--levels", model[1]] if model else []
    # Most of Open edX's samples are retries.
    attempts = ["--later-attempts"] if path.suffix == ".json" else []
    with tempfile.TemporaryDirectory() as folder:
        predictions = Path(folder, "predictions.csv")
        command = [binary, "replay", str(path), "--predictions", str(predictions), *levels, *attempts]
        subprocess.run(command, check=True, capture_output=True)
        with predictions.open(newline="") as rows:
            return [row["correct"] == "1" for row in csv.DictReader(rows)]


def main() -> int:
    differences = 0
    for path in map(Path, sys.argv[2:]):
        counted, replayed = (
            (len(found), sum(found)) for found in (outcomes_in(path), replayed_outcomes(sys.argv[1], path))
        )
        differences += counted != replayed
        print(f"{path.name}: (responses, right) counted {counted}, replayed {replayed}")
    print(f"{differences} files differ")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
