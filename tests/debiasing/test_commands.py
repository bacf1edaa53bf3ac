import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from analysis.debiasing import METHODS


@pytest.fixture
def responses(tmp_path, run):
    file = tmp_path / "responses.csv"
    assert (
        run("simulate", "-o", file, "--scale", 0.3, "--truth", tmp_path / "truth.csv").exit_code
        == 0
    )
    return file


def test_debias_gives_the_simulated_truth_as_json_and_csv(responses, run_json, tmp_path):
    result = run_json("debias", responses, "-o", tmp_path / "ranking.csv")
    truth = pd.read_csv(tmp_path / "truth.csv", index_col="item").loc[
        result["items"], result["items"]
    ]
    assert result["method"] == "model"
    assert list(result["matrices"]) == ["random", "fixed", "bandwagon"]
    assert np.abs(np.array(result["matrices"]["bandwagon"]) - truth.to_numpy()).mean() < 0.06
    assert pd.read_csv(tmp_path / "ranking.csv")["item"][0] == "item01"
    assert result == run_json("debias", responses)


def test_stability_compares_every_method_by_default(responses, run_json):
    result = run_json("stability", responses)
    assert result["reference"] == "random"
    assert [row["method"] for row in result["distances"][::2]] == list(METHODS)
    assert all(0 < row["p_value"] <= 1 and row["noise_floor"] > 0 for row in result["distances"])


def test_results_go_to_standard_output_and_notes_to_standard_error(responses, run):
    for command, expected in (("debias", "item01"), ("stability", "bandwagon")):
        result = run(command, responses, "--method", "model")
        assert expected in result.stdout
        assert "simulated" in result.stdout
        assert "assume symmetry" in result.stderr


def test_a_path_that_cannot_be_written_is_one_message(run, tmp_path):
    result = run("simulate", "-o", tmp_path / "absent" / "responses.csv")
    assert result.exit_code == 2
    assert "absent" in result.stderr
    assert "Traceback" not in result.output


def test_the_crowd_is_compared_with_the_two_model_labelled_files(real_data, run_json):
    files = [real_data / "llmfao" / f"{by}crowd-comparisons.csv" for by in ("", "gpt3-", "gpt4-")]
    result = run_json("stability", *files, "--method", "model")
    assert result["reference"] == "crowd-comparisons"
    assert [row["distance"] > row["noise_floor"] for row in result["distances"]] == [True, True]


@pytest.mark.parametrize(
    ("file", "items"),
    [
        ("llmfao/crowd-comparisons.csv", 59),
        ("llmfao/gpt3-crowd-comparisons.csv", 59),
        ("llmfao/gpt4-crowd-comparisons.csv", 59),
        ("wikisurvey/wikisurvey_eviction_votes.csv", 32),
    ],
)
def test_public_files_rank_much_as_plain_logistic_regression_does(real_data, run_json, file, items):
    def scores(method):
        ranking = run_json("debias", real_data / file, "--method", method, "--resamples", 100)
        return pd.DataFrame(ranking["ranking"]).set_index("item")["score"].sort_index()

    model = scores("model")
    assert len(model) == items
    assert spearmanr(model, scores("lr"), nan_policy="omit").statistic > 0.95


def test_baseball_teams_come_in_agrestis_order(real_data, run_json):
    roles = {"left": "home.team", "right": "away.team"}
    roles |= {"left_wins": "home.wins", "right_wins": "away.wins"}
    options = [f"--column={role}={name}" for role, name in roles.items()]
    ranking = run_json("debias", real_data / "baseball.csv", *options)["ranking"]
    published = ["Milwaukee", "Detroit", "Toronto", "New York", "Boston", "Cleveland", "Baltimore"]
    assert [row["item"] for row in ranking] == published


def test_the_ranking_does_not_replace_its_input(responses, run):
    before = responses.read_bytes()
    assert run("debias", responses, "-o", responses).exit_code == 2
    assert responses.read_bytes() == before


def test_the_first_file_is_the_reference(counted, run_json, tmp_path):
    files = [tmp_path / "z.csv.gz", tmp_path / "a.csv.gz"]
    for wins, file in enumerate(files, 5):
        counted(("x", "y", wins, 3)).to_csv(file, index=False)
    assert run_json("stability", *files, "--method", "raw")["reference"] == "z"
