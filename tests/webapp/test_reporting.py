import pytest

import analysis
from webapp.collecting.reporting import write_study_report


def test_the_report_is_told_what_the_export_cannot_hold(
    make_app, write_design, join, database, tmp_path, monkeypatch
):
    survey = [{"name": "age", "type": "number", "text": "Age?"}]
    app = make_app(write_design(survey=survey))
    join(app)
    with pytest.raises(analysis.InputError, match="Nobody has answered"):
        write_study_report(database, None, tmp_path / "report.html")
    people = [join(app), join(app), join(app, simulated=True)]
    for person in people:
        person.answer()
        person.call("survey", {"when": "after", "answers": {"age": 30}})
    people[0].withdraw()

    told = {}
    monkeypatch.setattr(analysis, "write_report", lambda *_, **details: told.update(details))
    write_study_report(database, None, tmp_path / "report.html")
    assert told["flow"] == {"consented": 3, "withdrew": 1, "left before answering": 1}
    assert (told["labels"]["fig"], told["questionnaire"]) == ("Fig", ["age"])
