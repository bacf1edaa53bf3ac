"""No option is dropped, and no result replaces another."""

import io

import pytest
from click.testing import CliRunner

import analysis
from analysis.commands import main
from webapp.commands import main as webapp

SMALL = ["simulate", "--arm", "random=2", "--questions", "3"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, command=main: CliRunner().invoke(command, list(map(str, arguments)))


def test_simulate_can_print_its_table(run, tmp_path):
    result = run(*SMALL, "-o", "-")
    assert len(analysis.read_responses(io.StringIO(result.stdout))) == 6
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [["-o", "a.csv", "--truth", "./a.csv"], ["-o", "-", "--truth", "-"], ["-o", "-", "--json"]],
)
def test_two_results_are_not_written_to_one_place(run, tmp_path, options):
    result = run(*SMALL, *options)
    assert (result.exit_code, result.stdout, list(tmp_path.iterdir())) == (2, "", [])


@pytest.mark.parametrize("group", [main, webapp])
def test_every_option_that_takes_one_value_is_refused_when_given_twice(run, group):
    tried = 0
    for name, command in group.commands.items():
        for option in command.params:
            if option.param_type_name == "option" and not (option.multiple or option.is_flag):
                result = run(name, option.opts[0], 1, option.opts[-1], 2, command=group)
                assert result.exit_code == 2
                assert "only once" in result.stderr
                tried += 1
    assert tried > 10


@pytest.mark.parametrize(
    "arguments",
    [
        [*SMALL, "--arm", "random=3", "-o", "a.csv"],
        ["effects", "a.csv", "--column", "left=a", "--column", "left=b"],
        ["effects", "a.csv", "--cue", "n=a,b", "--cue", "n=c,d"],
    ],
)
def test_a_name_is_not_given_two_values(run, arguments):
    result = run(*arguments)
    assert result.exit_code == 2
    assert "given twice" in result.stderr
