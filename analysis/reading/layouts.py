"""Which column plays which role, in our own table and in other tools' exports."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from analysis.core.columns import ALL_COLUMNS
from analysis.core.errors import InputError, listed
from analysis.reading.grid import Table, keyword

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
    roles = {
        role: name if name in header else spelt.get(keyword(name), name)
        for role, name in named.items()
        if name
    }
    if "loser" not in roles:
        if "winner" in roles:  # With no loser, the winner is simply the choice.
            roles["chosen"] = roles.pop("winner")
        roles = (
            _item_columns([name for name in header if name not in roles.values()], roles) | roles
        )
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


def _item_columns(free: Sequence[str], roles: Mapping[str, str]) -> dict[str, str]:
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
    results = [
        twins(free, *marks) for marks in _RESULT_MARKS if "won" not in marks or not any(sided)
    ]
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
        raise InputError(f"{table.name} has no column {name!r}.{_hint(name, table.headings)}")
    if spellings.count(name := name if name in spellings else spellings[0]) > 1:
        raise InputError(f"{table.name} has two columns called {name!r}. Rename or delete one.")
    return name


def match_layout(table: Table, named: Mapping[str, str]) -> dict[str, str]:
    # What an earlier reading returned as an attribute gets a role only from the user.
    header = [name for name in table.headings if name not in table.attributes]
    roles = find_roles(header, named)
    for role, name in roles.items():
        spellings = [column_called(table, part) for part in parts(name, table.headings)]
        roles[role] = "+".join(spellings)
        rivals = [other for other in header if keyword(other) == keyword(name)]
        if len(rivals) > 1 and named.get(role) != name:
            raise InputError(
                f"{table.name} has the columns {listed(rivals)}, and either could be {role}. "
                f"Choose one with --column {role}=NAME."
            )
    if missing := missing_roles(roles):
        options = " ".join(f"--column {role}=NAME" for role in missing)
        others = (
            " Other roles are winner and loser, where sides were not recorded; left_wins and "
            "right_wins, for counts; and left_score and right_score."
        )
        raise InputError(
            f"{table.name} has no column for {' or '.join(missing)}.{_hint(missing[0], header)} "
            f"Say which is which with {options}.{others if 'chosen' in missing else ''}"
        )
    return roles


def describe_layout(table: Table, roles: Mapping[str, str], named: Mapping[str, str]) -> None:
    """Say which roles were guessed, and which columns may hold the participant if none does."""
    guessed = {role: name for role, name in roles.items() if role in ROLES and role not in named}
    pairs = [f"{role} = {name!r}" for role, name in guessed.items() if keyword(role) != bare(name)]
    if pairs:
        table.tell("layout", f"read with {', '.join(pairs)}.", columns=guessed)
    unused = [name for name in table.headings if name not in roles.values()]
    likely = [name for name in unused if _LIKE_A_PERSON.search(keyword(name))]
    if likely and "participant" not in roles and "participant" not in named:
        message = (
            f"if {listed(likely, 4)} tells who answered, give --column participant=NAME. "
            "Without it, the intervals are too narrow."
        )
        table.tell("participant_candidates", message, "warning", columns=likely)


def check_roles(named: Mapping[str, str]) -> None:
    for role in named:
        if role not in ROLES:
            raise InputError(f"{role!r} is not a column's role.{_hint(role, ROLES, 'The roles')}")
    given = {role: keyword(name) for role, name in named.items() if name}
    outcomes = (*_OUTCOMES[1:], ("chosen",), ("winner", "loser"))
    if sum(bool(given.keys() & outcome) for outcome in outcomes) > 1 or (
        "loser" in given and given.keys() & {"left", "right", "chosen_swapped"}
    ):
        raise InputError(
            "Say who won in one way: winner and loser, or else left and right with one of chosen, "
            "the columns of counts, or those of scores."
        )
    if len(set(given.values())) < len(given):
        raise InputError("One column is named for two roles. Give each role its own column.")


def _hint(name: str, known: Sequence[str], kind: str = "Its columns") -> str:
    close = get_close_matches(name, known, n=1, cutoff=0.75)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return f"{guess} {kind}: {listed(filter(None, known), 40)}."
