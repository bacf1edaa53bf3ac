from pathlib import Path

import pytest


def full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in text)


@pytest.fixture
def check(pay):
    def check(lines, encoding="utf-8", end="\n"):
        Path("pasted.csv").write_bytes((end.join(lines) + end).encode(encoding))
        return pay("--codes", "pasted.csv")

    return check


def verdicts(result):
    return [claim["verdict"] for claim in result["codes"]]


def test_each_row_gets_its_verdict_however_the_file_was_saved(
    make_app, write_study, join, check, written
):
    app = make_app(write_study(recruiter={"ask_id": True, "failed_checks": {}}))
    code = {
        name: join(app, worker_id=name).answer(fail=2 * (name == "dai"))["ending"]["code"]
        for name in ("aki", "ben", "chie", "dai", "emi", "silent")
    }
    join(app, worker_id="fumi").answer(upto=3)
    rows = [
        ("stranger", "わかりません", "unknown"),
        ("copier", code["aki"], "repeated"),  # the owner's row wins, though it comes later
        ("aki", code["aki"], "approve"),
        (full_width("BEN"), f"　{full_width(code['ben'].lower())} ", "approve"),
        ("chie-typo", f"完了コード：{code['chie']}です", "approve"),
        ("dai", code["dai"], "failed_checks"),
        ("emi", "", "wrong_code"),
        ("fumi", "ABCDEFGH23", "unfinished"),
        ("aki", code["aki"], "repeated"),
        ("=1+1", code["ben"][:5], "unknown"),
    ]
    lines = ["番号,作業者,設問1"] + [f"{n},{who},{typed}" for n, (who, typed, _) in enumerate(rows)]
    for result in (
        check(lines, "cp932", "\r\n"),
        check([line.replace(",", "\t") for line in lines], "utf-16"),
        check([line.replace(",", ";") for line in lines], "utf-8-sig"),
        check(["作業結果の一覧", "", *lines, ",,"]),
    ):
        assert verdicts(result) == [verdict for _, _, verdict in rows]
        assert result["unclaimed"] == ["silent"]
    last = written("verdicts.csv")[-1]
    assert (last["row"], last["verdict"], last["作業者"]) == ("13", "unknown", "'=1+1")


def test_plain_list_may_begin_with_a_wrong_code_or_a_header(make_app, write_study, join, check):
    app = make_app(write_study())
    code = join(app).answer()["ending"]["code"]
    bots_code = join(app, simulated=True).answer()["ending"]["code"]
    lines = ["ZZZZ22ZZZZ", code, f"{code[:5]} {code[5:]}", bots_code]
    for above in ([], ["code"], ["Answer"], ["Results of May", "Completion code"]):
        assert verdicts(check(above + lines)) == ["unknown", "approve", "repeated", "unknown"]
    assert verdicts(check(["code", "no idea", code])) == ["unknown", "approve"]
    assert verdicts(check(lines[:1])) == ["unknown"]


def test_row_numbers_are_not_taken_for_short_worker_ids(make_app, write_study, join, check):
    app = make_app(write_study(recruiter={"ask_id": True}))
    first, second = (join(app, worker_id=name).answer()["ending"]["code"] for name in "21")
    assert verdicts(check(["no,id,code", f"1,2,{first}", f"2,1,{second}"])) == ["approve"] * 2
    assert verdicts(check(["no,code", f"1,{first}", f"2,{second}"])) == ["approve"] * 2
    assert verdicts(check([f"{first} {second}"])) == ["unknown"]


def test_shared_code_is_checked_by_worker_id(make_app, write_study, join, check):
    app = make_app(write_study(recruiter={"ask_id": True, "completed": {"code": "SUSHI-7"}}))
    join(app, worker_id="done").answer()
    join(app, worker_id="left").answer(upto=1)
    lines = ["id,code", "never,SUSHI-7", "done,sushi-7", "left,SUSHI-7", "done,SUSHI-7"]
    assert verdicts(check(lines)) == ["unknown", "approve", "unfinished", "repeated"]


def test_shared_code_without_ids_says_what_it_cannot_tell(make_app, write_study, join, check):
    join(make_app(write_study(recruiter={"completed": {"code": "SUSHI7"}}))).answer()
    result = check(["SUSHI7", "SUSHI7", "TUNA"])
    assert verdicts(result) == ["approve", "approve", "unknown"]
    assert "2 pasted it, and 1 earned it" in result["notes"][-1]


def test_file_of_another_study_is_refused_and_the_input_never_overwritten(
    database_url, make_app, write_study, join, webapp
):
    code = join(make_app(write_study())).answer()["ending"]["code"]
    for name, content, cause in [
        ("other.csv", "name,answer\naki,ABCDEFGH23\n", "holds no completion code or worker id"),
        ("approve.txt", f"{code}\nmine\n", "would be overwritten"),
    ]:
        Path(name).write_text(content)
        result = webapp("payments", "--database", database_url, "--codes", name, "-o", ".")
        assert (result.exit_code, Path(name).read_text()) == (2, content)
        assert cause in result.stderr


def test_a_code_that_was_paid_is_not_approved_again_and_a_late_one_is(
    make_app, write_study, join, check, pay
):
    app = make_app(write_study())
    first, silent = (join(app).answer()["ending"]["code"] for _ in range(2))
    assert check([first])["unclaimed"] == [silent]
    listed = Path("payments/approve.txt").read_text().split()
    assert pay("--mark-paid")["marked"]["approve"] == listed == [first]
    second = join(app).answer()["ending"]["code"]
    assert verdicts(check([first, second, silent])) == ["paid", "approve", "approve"]
