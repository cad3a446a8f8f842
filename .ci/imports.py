"""Fails if any modules under src/ import each other, directly or in a ring, at any depth of folders."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]
SOURCE = Path(__file__).parent.parent / "src"


def expand(tree: str) -> Iterator[Module]:
    """The paths of a `use` tree."""
    prefix: list[str] = []
    depths = [0]
    for token in re.findall(r"\w+|[{},]", tree + ","):
        if token == "{":
            depths.append(len(prefix))
        elif token in "},":
            if len(prefix) > depths[-1]:
                yield tuple(prefix)
            if token == "}":
                depths.pop()
            del prefix[depths[-1] :]
        else:
            prefix.append(token)


def imports(module: Module, text: str) -> Iterator[Module]:
    """What a file names by a path, from the crate's root. Unit tests and comments do not count."""
    code = re.sub(r"//.*", "", text.split("#[cfg(test)]")[0])
    for tree in re.findall(r"\b(?<!in )(?:crate|super|self)::[\w:]*(?:\{[^;]*\})?", code):
        for first, *rest in expand(tree):
            yield {"crate": (), "super": module[:-1], "self": module}[first] + tuple(rest)


def main() -> None:
    files = {path.relative_to(SOURCE).with_suffix("").parts: path for path in SOURCE.rglob("*.rs")}
    modules = {parts[:-1] if parts[-1] in ("mod", "lib") else parts: path for parts, path in files.items()}
    graph: dict[str, set[str]] = defaultdict(set)
    for module, path in modules.items():
        for name in imports(module, path.read_text()):
            target = max((name[:end] for end in range(len(name) + 1) if name[:end] in modules), key=len)
            # The two sides are compared where their paths part. A folder's own mod.rs is one of its members.
            differing = (at for at, (a, b) in enumerate(zip(module, target, strict=False)) if a != b)
            shared = next(differing, min(len(module), len(target)))
            if target != module:
                graph["/".join(module[: shared + 1]) + "/mod" * (len(module) == shared)].add(
                    "/".join(target[: shared + 1]) + "/mod" * (len(target) == shared)
                )
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as ring:
        sys.exit("these import each other: " + " -> ".join(reversed(ring.args[1])))


if __name__ == "__main__":
    main()
