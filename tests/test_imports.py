"""Modules import each other one way: inside functions and for types too."""

import ast
import graphlib

from tests.support import ROOT


def test_no_import_runs_in_a_circle():
    files = {
        ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in (ROOT / "src/lookalike").rglob("*.py")
    }
    graph = {}
    for module, file in files.items():
        graph[module] = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                graph[module] |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                named = (f"{node.module}.{each.name}" for each in node.names)
                graph[module] |= {name if name in files else node.module for name in named}
    del graph["lookalike"]  # The public names, which load on first use.
    assert "lookalike.evaluation.report" in graph["lookalike.evaluation.results"]
    graphlib.TopologicalSorter(graph).prepare()
