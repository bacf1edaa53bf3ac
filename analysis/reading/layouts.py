"""Which column plays which role, in our own table and in other tools' exports."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from analysis.core.columns import ALL_COLUMNS
from analysis.core.errors import InputError, listed
from analysis.reading.cells import as_text, is_missing, keyword, per_text
from analysis.reading.grid import Table

# The ways in which a file can say who won, each with the roles that it needs and may have.
COUNTS, SCORES = ("left_wins", "right_wins", "ties"), ("left_score", "right_score")
_CHOICE = ("chosen", "chosen_swapped")
_OUTCOMES = (_CHOICE, COUNTS, SCORES)
_WHO_WON = ("left", "right", *_CHOICE, *COUNTS, *SCORES)
OWN_NAMES = tuple(column.name for column in ALL_COLUMNS)
ROLES = (*OWN_NAMES, "chosen_swapped", "winner", "loser", *COUNTS, *SCORES)

PEOPLE = (
    *("participant", "worker", "judge", "performer", "annotator", "rater", "respondent", "voter"),
    *("observer", "subject"),
)
# The other names of each role, best first. `status` and `golden` are crowd platforms' columns.
_NAMES = {
    "chosen": "winner label choice winner_id g1_winner is_a_selected result ftr chosen_side",
    "chosen_swapped": "g2_winner",
    "left_wins": "winner_model_a home_wins",
    "right_wins": "winner_model_b away_wins",
    "ties": "winner_tie draws",
    "left_score": "home_score home_goals",
    "right_score": "away_score away_goals",
    "participant": " ".join(f"{person} {person}_id" for person in PEOPLE)
    + " user_id prolific_pid judge_hash evaluation_session_id",
    "emphasized": "emphasised",
    "context": "prompt_id question_id prompt scene query",
    "count": "frequency weight",
    "answered_at": "tstamp",
    "status": "assignment:status assignment_status",
    "golden": "golden:result golden:label",
}
# All Our Ideas has names of its own, and its prompts are pairs of ideas, not contexts.
_WIKI_SURVEY = {
    "participant": "session_id",
    "context": "",
    "valid": "valid",
    "answer_id": "vote_id",
    "chosen_text": "winner_text",
    "loser_id": "loser_id",
    "loser_text": "loser_text",
    "response_s": "response_time_(s)",
    "answered_at": "created_at",
}
# Roles that only help with the reading. Their columns remain attributes as well.
HELPERS = {*_NAMES, *_WIKI_SURVEY} - set(ROLES)
# Two columns name the items if they differ in one of these pairs of words, around a stem.
SIDE_MARKS = (("left", "right"), ("a", "b"), ("1", "2"), ("home", "away"))
_RESULT_MARKS = (
    *(("winner", "loser"), ("won", "lost"), ("chosen", "notchosen"), ("chosen", "rejected")),
    *(("selected", "notselected"), ("preferred", "notpreferred"), ("better", "worse")),
)
_STEMS = (
    *("model", "", "name", "item", "choiceid", "id", "system", "condition", "candidate", "team"),
    *("option", "stimulus", "stim", "image", "img", "video", "audio"),
)
_PLATFORM = re.compile(r"^(?:(?:input|output):|assignment:(?=worker)|(?:input|answer)\.)", re.I)
_LIKE_A_PERSON = re.compile(
    rf"{'|'.join(PEOPLE)}|user(?!agent|prompt)|session|person|subj|reviewer|evaluator"
    "|labell?er|assessor|grader|listener|panell?ist|taster|student|visitor|email|responseid"
    "|^(who|name|[psu]id|ip|ipaddress|login)$"
)


def bare(name: str) -> str:
    """A heading as a keyword, without the prefix that Toloka or Mechanical Turk gives it."""
    return keyword(_PLATFORM.sub("", name))


def twins(header: Iterable[str], first: str, second: str) -> dict[str, tuple[str, str]]:
    """The pairs of columns that differ only in a word at their start or end, by their stem."""
    spelt, found = {bare(name): name for name in header}, {}
    for word, name in spelt.items():
        before, after = word.removesuffix(first), word.removeprefix(first)
        for stem, other in ((before, before + second), (after, second + after)):
            if stem != word and other in spelt:
                found[stem] = name, spelt[other]
    return found


def find_roles(header: Sequence[str], named: Mapping[str, str]) -> dict[str, str]:
    """The column of each role. Those that the user named are taken on trust."""
    spelt = {keyword(name): name for name in header}
    roles = {role: spelt.get(keyword(name), name) for role, name in named.items() if name}
    roles |= {role: name for role, name in named.items() if name and name in header}
    if "loser" not in roles:
        if "winner" in roles:  # With no loser, the winner is simply the choice.
            roles["chosen"] = roles.pop("winner")
        roles = _item_columns(header, roles) | roles
    free = {bare(name): name for name in header if name not in roles.values()}
    names = _NAMES | (_WIKI_SURVEY if bare(roles.get("left", "")) == "leftchoiceid" else {})
    if "loser" in roles:
        names["count"] += " freq n counts wins votes times"
    elif {"passed_attention", "lost_focus"} <= set(header):
        names["count"] = ""  # In our own export, weight or frequency is a survey question.

    def found(role: str) -> str:
        words = map(keyword, [role] * (role in ROLES) + names.get(role, "").split())
        return next((word for word in words if word in free and role not in named), "")

    # A file says who won in one way. Beside counts, only the plainest names mean a choice.
    plain = found("chosen") in ("chosen", "winner", "label")
    ways: list[Sequence[str]] = [way for way in _OUTCOMES if roles.keys() & way]
    ways += [way for way in ([_CHOICE] * plain + [COUNTS, _CHOICE, SCORES]) if found(way[0])]
    outcome = ways[0] if ways and "loser" not in roles else ()
    others = [role for role in (*OWN_NAMES, *names) if role not in _WHO_WON]
    for role in (*outcome, *others):
        if role not in roles and (word := found(role)):
            roles[role] = free.pop(word)
    return roles


def _item_columns(header: Sequence[str], roles: Mapping[str, str]) -> dict[str, str]:
    free = [name for name in header if name not in roles.values()]
    exact = {bare(name): name for name in free if bare(name) in ("left", "right")}
    if exact or roles.keys() & {"left", "right"}:
        return dict(sorted(exact.items()))
    sided = [twins(free, *marks) for marks in SIDE_MARKS]
    pairs = [found[stem] for found in sided for stem in _STEMS if stem in found]
    # Whatever a crowd platform's task showed on the left and on the right is the items.
    shown = [pair for pair in sided[0].values() if pair[0].lower().startswith(("input:", "input."))]
    if pairs or len(shown) == 1:
        return dict(zip(("left", "right"), (pairs or shown)[0], strict=True))
    # Won and lost beside a pair such as player1 and player2 are counts.
    results = [twins(free, *m) for m in _RESULT_MARKS if "won" not in m or not any(sided)]
    pairs = [found[stem] for stem in _STEMS for found in results if stem in found]
    return dict(zip(("winner", "loser"), pairs[0], strict=True)) if pairs else {}


def missing_roles(roles: Mapping[str, str]) -> list[str]:
    outcome = next((each[:2] for each in (COUNTS, SCORES) if roles.keys() & each), ["chosen"])
    needed = ["winner", "loser"] if "loser" in roles else ["left", "right", *outcome]
    return [role for role in needed if role not in roles]


def is_response_header(header: Iterable[str]) -> bool:
    """Whether these columns are those of a comparison file in a layout that is recognised."""
    return not missing_roles(find_roles([str(name) for name in header], {}))


def parts(name: str, header: Sequence[str]) -> list[str]:
    """The columns that a name stands for: itself, or each of `A+B`."""
    return [name] if keyword(name) in map(keyword, header) else name.split("+")


def column_called(table: Table, name: str) -> str:
    """The header's own spelling of a name, which must be that of one column."""
    spellings = [other for other in table.headings if keyword(other) == keyword(name)]
    if not spellings:
        raise InputError(f"{table.name} has no column {name!r}.{hint(name, table.headings)}")
    if spellings.count(name := name if name in spellings else spellings[0]) > 1:
        raise InputError(f"{table.name} has two columns called {name!r}. Rename or delete one.")
    return name


def match_layout(table: Table, named: Mapping[str, str]) -> dict[str, str]:
    """The column of each role. One that is named by several columns is added to the table."""
    if not (any(named.values()) or is_response_header(table.headings)) and _unfold_matrix(table):
        named = {name: name for name in table.headings}
    # What an earlier reading returned as an attribute gets a role only from the user.
    header = [name for name in table.headings if name not in table.attributes]
    roles = find_roles(header, named)
    for role, name in roles.items():
        first, *others = (column_called(table, part) for part in parts(name, table.headings))
        roles[role] = "+".join([first, *others])
        rivals = [other for other in header if keyword(other) == keyword(name)]
        if len(rivals) > 1 and named.get(role) != name:
            remedy = f"and either could be {role}. Choose one with --column {role}=NAME."
            raise InputError(f"{table.name} has the columns {listed(rivals)}, {remedy}")
        if others:
            start, *rest = (pd.Series(table.text(part), dtype="str") for part in (first, *others))
            table.cells[roles[role]] = start.str.cat(rest, "/", na_rep="").str.rstrip("/").array
    if missing := missing_roles(roles):
        options = " ".join(f"--column {role}=NAME" for role in missing)
        raise InputError(
            f"{table.name} has no column for {' or '.join(missing)}.{hint(missing[0], header)} "
            f"Say which is which with {options}. Other roles are winner and loser, where sides "
            "were not recorded; left_wins and right_wins; and left_score and right_score."
        )
    # Our own tables have counts beside `sides`. Elsewhere, to use and to ignore may both be meant.
    ours = roles.get("count") == "count" and "sides" in roles
    if "count" in roles and not ("count" in named or ours):
        name = roles.pop("count")
        several = per_text(table.text(name), lambda text: text not in ("", "1", "1.0"))
        remedy = f"give --column count={name}; to count each row once, give --column count="
        table.refuse(several, f"If a row stands for that many answers, {remedy}", name)
    _describe(table, roles, named)
    return roles


def _unfold_matrix(table: Table) -> bool:
    """Turn a square of counts, in which a row's item beat a column's, into winners and losers."""
    cells = table.cells.loc[:, (table.cells.columns != "") | table.cells.notna().any().to_numpy()]
    winners = cells.columns if pd.api.types.is_integer_dtype(cells.index) else cells.index
    if cells.shape[1] == len(cells) + 1:
        winners, cells = as_text(cells.iloc[:, 0], table.escaped), cells.iloc[:, 1:]
    size, winners = len(cells), np.asarray(winners, str)
    if size < 2 or size != cells.shape[1] or sorted(winners) != sorted(set(cells.columns)):
        return False
    long = {"winner": winners.repeat(size), "loser": np.tile(cells.columns, size)}
    wins = pd.DataFrame(long | {"count": cells.to_numpy().ravel()}, cells.index.repeat(size))
    counts, none = as_text(wins["count"]), ("", "0", "00", "0e+00", "x", "–", "—")
    blank = is_missing(counts) | per_text(counts, lambda text: keyword(text) in none)
    if is_matrix := bool(blank[long["winner"] == long["loser"]].all()):
        table.cells, table.headings = wins[~blank], list(wins)
        table.tell("win_matrix", "read as a matrix of wins, taking the rows as the winners.")
    return is_matrix


def _describe(table: Table, roles: Mapping[str, str], named: Mapping[str, str]) -> None:
    """Say which roles were guessed, and which columns may hold the participant if none does."""
    guessed = {role: name for role, name in roles.items() if role in ROLES and role not in named}
    pairs = [f"{role} = {name!r}" for role, name in guessed.items() if keyword(role) != bare(name)]
    if pairs:
        table.tell("layout", f"read with {', '.join(pairs)}.", columns=guessed)
    unused = [name for name in table.headings if name not in roles.values()]
    likely = [name for name in unused if _LIKE_A_PERSON.search(keyword(name))]
    if likely and "participant" not in {*roles, *named}:
        remedy = "give --column participant=NAME. Without it, the intervals are too narrow."
        message = f"if {listed(likely, 4)} tells who answered, {remedy}"
        table.tell("participant_candidates", message, "warning", columns=likely)


def hint(name: str, known: Sequence[str], kind: str = "Its columns") -> str:
    close = get_close_matches(name, known, n=1, cutoff=0.75)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return f"{guess} {kind}: {listed(filter(None, known), 40)}."
