import gzip

import click
import pytest
from click.testing import CliRunner

import analysis
from analysis.commands.inputs import compared_files, response_files

FIRST = "worker,left,right,winner\n1,x,y,left\n2,x,y,right\n"
SECOND = "worker,left,right,winner\n1,z,x,tie\n3,z,y,left\n"
UNNAMED = "left,right,winner\n" + "x,y,left\ny,z,tie\n" * 15
EXPORT = "participant,trial,left,right,chosen\np,1,x,y,x\np,2,y,z,z\n"


@pytest.fixture
def both(save):
    return [save(FIRST, "spring.csv"), save(SECOND, "autumn.csv")]


def test_people_who_share_an_id_stay_apart_unless_told_otherwise(both):
    assert analysis.read_responses(both).participant.nunique() == 4
    assert analysis.read_responses(both, same_participants=True).participant.nunique() == 3


def test_each_file_can_be_its_own_procedure(both, cells):
    assert "procedure" not in analysis.read_responses(both)
    responses = analysis.read_responses(both, procedure_per_file=True)
    assert cells(responses, "procedure", "chosen", "tie") == [
        ("spring", "x", False),
        ("spring", "y", False),
        ("autumn", None, True),
        ("autumn", "z", False),
    ]


def test_files_of_one_name_in_two_folders_stay_apart(save):
    files = [save(FIRST, "a/answers.csv"), save(SECOND, "b/answers.csv")]
    responses = analysis.read_responses(files, procedure_per_file=True)
    assert (responses.procedure.nunique(), responses.participant.nunique()) == (2, 4)


def test_a_column_that_one_file_lacks_takes_its_default(save, cells):
    flagged = "participant,procedure,trial,left,right,chosen,passed_attention\np,fixed,1,x,y,x,\n"
    responses = analysis.read_responses([save(flagged), save("left,right,label\nx,z,z\n", "m.csv")])
    assert cells(responses, "participant", "procedure", "trial", "passed_attention") == [
        ("p", "fixed", 1, None),
        (None, "m", None, True),
    ]
    assert analysis.read_responses(responses).equals(responses)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (FIRST, FIRST, "is the same file as"),
        (FIRST, gzip.compress(FIRST.encode(), mtime=0), "holds 2 answers that"),
        (FIRST, FIRST + "4,x,y,left\n", "holds 2 answers that"),
        (UNNAMED, UNNAMED.replace(",", ";"), "holds 30 answers that"),
        (EXPORT, EXPORT + "q,1,x,y,y\n", "holds 2 answers that"),
        (FIRST, SECOND.replace("y", "Y"), "only in case or spacing"),
    ],
)
def test_answers_are_not_counted_twice_nor_items_split(save, first, second, message):
    with pytest.raises(analysis.InputError, match=message):
        analysis.read_responses([save(first, "a.csv"), save(second, "b.csv")])


def test_different_people_may_agree_by_chance(save):
    files = [save(EXPORT, "a.csv"), save(EXPORT.replace("z,z", "z,y"), "b.csv")]
    assert len(analysis.read_responses(files)) == 4


def run(decorator, *arguments, **options):
    @click.command()
    @decorator
    def show(responses):
        click.echo(responses.responses.to_csv(index=False, lineterminator="\n"), nl=False)

    return CliRunner().invoke(show, list(map(str, arguments)), **options)


def test_a_command_reads_standard_input_with_the_columns_named():
    columns = ["--column", "left=a", "--column", "right=b", "--column", "chosen=pick"]
    content = gzip.compress(b"a,b,pick\nx,y,2\n")
    result = run(response_files, "-", *columns, "--winner-words", "1,2", input=content)
    assert result.output == "left,right,chosen\nx,y,y\n"


def test_a_command_that_compares_takes_each_file_as_a_procedure(both):
    assert "procedure" in run(compared_files, *both).output
    assert "procedure" not in run(compared_files, both[0]).output
    assert "procedure" not in run(response_files, *both).output


def test_a_sorted_or_partial_copy_without_trial_numbers_is_refused(save):
    table, other = (
        analysis.simulate(arms={"random": 4}, seed=seed)[["participant", "left", "right", "chosen"]]
        for seed in (1, 2)
    )
    original = save(table.to_csv(index=False), "original.csv")
    for copy in (table.sort_values("left"), table.iloc[len(table) // 2 :]):
        with pytest.raises(analysis.InputError, match="would count twice"):
            analysis.read_responses([original, save(copy.to_csv(index=False))])
    both = analysis.read_responses([original, save(other.to_csv(index=False))])
    assert both["participant"].nunique() == 8


def test_a_cue_that_two_files_put_into_one_procedure_gets_a_warning(save):
    badged = "left,right,chosen,emphasized\nx,y,{},x\n"
    files = [save(badged.format("x"), "a.csv"), save(badged.format("y"), "b.csv")]

    def warned(**options):
        notes = analysis.read_responses(files, **options).attrs["notes"]
        return [note.about["cue"] for note in notes if note.level == "warning"]

    assert warned() == ["bandwagon"]
    assert warned(procedure_per_file=True) == []


def test_counts_and_rows_without_sides_can_be_pooled_with_answers(save, cells):
    counts = save("winner,loser,n\nx,y,3\n", "a.csv")
    answers = save("left,right,chosen\nx,z,z\n", "b.csv")
    analysis.write_table(analysis.read_responses(counts, columns={"count": "n"}), counts)
    assert cells(analysis.read_responses([counts, answers]), "chosen", "count", "sides") == [
        ("x", 3, False),
        ("z", 1, True),
    ]


def test_cues_that_are_known_to_have_looked_different_are_not_pooled(save):
    def export(name, look, chosen):
        header = "left,right,chosen,cue_votes_left,cue_votes_right,look_left,look_right\n"
        rows = f"x,y,{chosen},many,,{look},\nx,z,x,,many,,{look}\n"
        return save(header + rows, name)

    first, same = export("a.csv", "badge: 90 votes", "x"), export("b.csv", "badge: 90 votes", "y")
    notes = analysis.read_responses([first, same], attributes=[]).attrs["notes"]
    assert [note.code for note in notes] == ["files_pooled"]
    files = [first, export("c.csv", "badge: 9 votes", "y")]
    with pytest.raises(analysis.InputError, match=r"90 votes.*9 votes.*--procedure-per-file"):
        analysis.read_responses(files, attributes=[])
    for options in ({"procedure_per_file": True}, {"attributes": ["file"]}):
        assert len(analysis.read_responses(files, **options)) == 4
