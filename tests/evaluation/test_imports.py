"""The modules of the package import each other one way, inside functions and for types too."""

import ast
import graphlib

from tests.support import ROOT

PACKAGE = "lookalike.evaluation"


def test_no_import_runs_in_a_circle():
    graph = {}
    for file in (ROOT / "src/lookalike/evaluation").glob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        graph[f"{PACKAGE}.{file.stem}".removesuffix(".__init__")] = {
            *(node.module for node in nodes if isinstance(node, ast.ImportFrom)),
            *(each.name for node in nodes if isinstance(node, ast.Import) for each in node.names),
        }
    assert f"{PACKAGE}.report" in graph[f"{PACKAGE}.results"]
    graphlib.TopologicalSorter(graph).prepare()
