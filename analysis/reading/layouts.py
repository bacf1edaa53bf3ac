"""Which column plays which role, in our own table and in other tools' exports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from analysis.core.columns import CONTEXT, RESPONSE_COLUMNS
from analysis.core.errors import InputError, listed
from analysis.reading.grid import keyword

# Besides the response table's columns: counts per pair, and a row that stands for several.
COUNT_ROLES = ("left_wins", "right_wins", "ties")
ROLES = (*(column.name for column in RESPONSE_COLUMNS), CONTEXT.name, *COUNT_ROLES, "count")


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Mapping[str, str]
    optional: Mapping[str, str] = field(default_factory=dict)
    # The words for left and right, where the tool records the side that won and not the item.
    sides: tuple[str, ...] = ()


OWN = Layout("a response table", {"left": "left", "right": "right", "chosen": "chosen"})
LAYOUTS = (
    OWN,
    Layout(
        "evalica or LLMFAO",
        {"left": "left", "right": "right", "chosen": "winner"},
        {"task": "id"},
        sides=("left", "right"),
    ),
    Layout("Crowd-Kit or Toloka", {"left": "left", "right": "right", "chosen": "label"}),
    *(
        Layout("Toloka", {"left": "INPUT:left", "right": "INPUT:right", "chosen": f"OUTPUT:{name}"})
        for name in ("label", "result")
    ),
    Layout(
        "Chatbot Arena or MT-Bench",
        {"left": "model_a", "right": "model_b", "chosen": "winner"},
        {"turn": "turn", "answered_at": "tstamp"},
        sides=("modela", "modelb"),
    ),
    Layout(
        "Chatbot Arena",
        {
            "left": "model_a",
            "right": "model_b",
            "left_wins": "winner_model_a",
            "right_wins": "winner_model_b",
        },
        {"ties": "winner_tie"},
    ),
    Layout(
        "All Our Ideas",
        {"left": "Left Choice ID", "right": "Right Choice ID", "chosen": "Winner ID"},
        {
            "participant": "Session ID",
            # Its prompts are pairs of ideas, and not contexts.
            "pair": "Prompt ID",
            "valid": "Valid",
            "answer_id": "Vote ID",
            "chosen_text": "Winner Text",
            "loser": "Loser ID",
            "loser_text": "Loser Text",
            "response_s": "Response Time (s)",
            "answered_at": "Created at",
        },
    ),
    Layout(
        "counts per pair",
        {"left": "left", "right": "right", "left_wins": "left_wins", "right_wins": "right_wins"},
        {"ties": "ties"},
    ),
)

# Any layout may have the response table's optional columns, under these names too.
PEOPLE = (
    "participant",
    "worker",
    "judge",
    "performer",
    "annotator",
    "rater",
    "respondent",
    "voter",
)
_OTHER_NAMES = {
    "participant": [
        *(f"{person}{suffix}" for person in PEOPLE for suffix in ("", "_id")),
        # Without _id, these two may be a prompt and its topic.
        "user_id",
        "subject_id",
        "ASSIGNMENT:worker_id",
    ],
    "emphasized": ["emphasised"],
    "context": ["prompt_id", "question_id", "prompt", "scene", "query"],
}
_OPTIONAL = [column.name for column in (*RESPONSE_COLUMNS, CONTEXT) if not column.required]
_OUTCOMES = {"chosen", *COUNT_ROLES}


@dataclass(frozen=True)
class Match:
    """A layout, and the header's own spelling of the column for each role."""

    layout: Layout
    columns: dict[str, str]

    def missing(self) -> list[str]:
        counted = self.columns.keys() & COUNT_ROLES or "left_wins" in self.layout.columns
        outcome = ["left_wins", "right_wins"] if counted else ["chosen"]
        return [role for role in ("left", "right", *outcome) if role not in self.columns]

    def describe(self, named: Mapping[str, str]) -> str | None:
        """The mapping in words, unless every column is called by its role."""
        pairs = [
            f"{role} = {name!r}"
            for role, name in self.columns.items()
            if role in ROLES and (self.layout is not OWN or keyword(name) != keyword(role))
        ]
        layout = "read with the columns named" if named else f"read as {self.layout.name}"
        return f"{layout}: {', '.join(pairs)}." if pairs else None


def is_response_header(header: Iterable[str]) -> bool:
    """Whether these columns are those of a comparison file in a layout that is recognised."""
    return bool(columns_to_read([str(name) for name in header], {}))


def columns_to_read(header: Sequence[str], named: Mapping[str, str]) -> list[str]:
    """Nothing, if this row is not a header. Two spellings of one name are both returned."""
    match = _closest(header, named)
    if match.missing() or any(name and role not in match.columns for role, name in named.items()):
        return []
    used = set(map(keyword, match.columns.values()))
    return [name for name in header if keyword(name) in used]


def match_layout(file: str, header: Sequence[str], named: Mapping[str, str]) -> Match:
    match = _closest(header, named)
    for role, name in named.items():
        if name and role not in match.columns:
            raise InputError(
                f"{file} has no column {name!r}.{_suggestion(name, header)} Its columns: "
                f"{listed(header, 40)}."
            )
    if missing := match.missing():
        options = " ".join(f"--column {role}=NAME" for role in missing)
        counts = (
            " (for counts per pair, --column left_wins=NAME --column right_wins=NAME in place "
            "of chosen)"
        )
        raise InputError(
            f"{file} has no column for {' or '.join(missing)}.{_suggestion(missing[0], header)} "
            f"Its columns: {listed(header, 40)}. Say which is which with {options}"
            f"{counts if 'chosen' in missing else ''}."
        )
    for role, name in match.columns.items():
        twins = [other for other in header if keyword(other) == keyword(name)]
        if twins.count(name) > 1:
            raise InputError(f"{file} has two columns called {name!r}. Rename or delete one.")
        if len(twins) > 1 and named.get(role) != name:
            raise InputError(
                f"{file} has the columns {listed(twins)}, and either could be {role}. Choose one "
                f"with --column {role}=NAME."
            )
    return match


def check_roles(named: Mapping[str, str]) -> None:
    for role in named:
        if role not in ROLES:
            raise InputError(
                f"{role!r} is not a column's role.{_suggestion(role, ROLES)} The roles: "
                f"{', '.join(ROLES)}."
            )
    if "chosen" in named and named.keys() & COUNT_ROLES:
        raise InputError("Name either the chosen column or the columns of counts, not both.")
    given = [keyword(name) for name in named.values() if name]
    if len(set(given)) < len(given):
        raise InputError("One column is named for two roles. Give each role its own column.")


def _closest(header: Sequence[str], named: Mapping[str, str]) -> Match:
    spelt = {keyword(name): name for name in header}
    given = {
        role: name if name in header else spelt[keyword(name)]
        for role, name in named.items()
        if name and keyword(name) in spelt
    }
    free = {word: name for word, name in spelt.items() if name not in given.values()}
    settled = named.keys() | (_OUTCOMES if named.keys() & _OUTCOMES else set())

    def match(layout: Layout) -> Match:
        candidates = [
            *layout.columns.items(),
            *layout.optional.items(),
            *((role, name) for role in _OPTIONAL for name in (role, *_OTHER_NAMES.get(role, ()))),
        ]
        if "chosen" in layout.columns:
            candidates += [("chosen", "chosen"), ("chosen", "choice")]
            if not named.keys() & COUNT_ROLES:
                candidates += [("count", name) for name in ("count", "frequency", "weight")]
        columns = dict(given)
        for role, name in candidates:
            column = free.get(keyword(name))
            if role not in settled and column and column not in columns.values():
                columns.setdefault(role, column)
        return Match(layout, columns)

    def fit(match: Match) -> tuple[int, int]:
        own_names = sum(keyword(name) in spelt for name in match.layout.columns.values())
        return len(match.missing()), -min(own_names, 3)

    return min(map(match, LAYOUTS), key=fit)


def _suggestion(name: str, known: Sequence[str]) -> str:
    close = get_close_matches(name, known, n=1, cutoff=0.75)
    return f" Did you mean {close[0]!r}?" if close else ""
