from pathlib import Path

import pytest

import analysis


@pytest.fixture
def save(tmp_path):
    def save(content, name="answers.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, **options: analysis.read_responses(save(content), **options)


@pytest.fixture
def cases():
    return Path(__file__).parents[1] / "cases"


@pytest.fixture
def case(cases):
    return lambda name, **options: analysis.read_responses(cases / name, **options)


@pytest.fixture
def cells():
    """Some columns of a table as a list of tuples, with None for what is missing."""

    def cells(frame, *columns):
        chosen = frame[list(columns or ("left", "right", "chosen"))].astype(object)
        return list(chosen.where(chosen.notna(), None).itertuples(index=False, name=None))

    return cells
