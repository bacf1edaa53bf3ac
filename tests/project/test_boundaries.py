"""The two packages share only the response table, and neither pays for the other's imports."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import analysis

ROOT = Path(__file__).parents[2]


def imports(package):
    path = ROOT / package
    for file in path.rglob("*.py") if path.is_dir() else [path]:
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_analysis_knows_nothing_of_the_web_app():
    assert not {name.split(".")[0] for name in imports("analysis")} & {
        "webapp",
        "flask",
        "sqlalchemy",
    }


def test_the_web_app_uses_only_public_names_of_analysis():
    used = {name for name in imports("webapp") if name.startswith("analysis.")}
    assert used <= {f"analysis.{name}" for name in analysis.__all__}


def test_every_public_name_loads():
    assert all(getattr(analysis, name) for name in analysis.__all__)


@pytest.mark.parametrize("program", ["analysis", "webapp"])
def test_help_loads_no_heavy_library(program):
    command = [sys.executable, "-X", "importtime", "-m", program, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Usage:" in done.stdout
    assert not loaded & {"numpy", "pandas", "flask", "sqlalchemy", "pydantic"}


LAYERS = ["core", "reading", "inference", "simulation", "learners", "effects", "quality"]
LAYERS += ["debiasing", "output", "report", "commands"]


@pytest.mark.parametrize("layer", LAYERS)
def test_each_part_of_the_analysis_imports_only_from_those_before_it(layer):
    used = {
        name.split(".")[1] for name in imports(f"analysis/{layer}") if name.startswith("analysis.")
    }
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_no_part_of_the_web_app_imports_from_one_that_imports_it():
    parts = [
        path
        for path in (ROOT / "webapp").iterdir()
        if path.suffix == ".py" or (path / "__init__.py").exists()
    ]
    graph = {
        part.stem: {name.split(".")[1] for name in imports(part) if name.startswith("webapp.")}
        - {part.stem}
        for part in parts
    }
    assert set(TopologicalSorter(graph).static_order()) >= {"storage", "collecting"}


def test_a_type_checker_sees_every_public_name():
    assert (ROOT / "analysis/py.typed").exists()
    stub = (ROOT / "analysis/__init__.pyi").read_text("utf-8")
    assert [name for name in analysis.__all__ if f"import {name} as {name}" not in stub] == []
