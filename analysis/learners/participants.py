"""Which column of a plain table says whose each row is.

One person's rows resemble each other. If they fell in different folds, a learner would be tested on
people that it had already met, and if their id were a feature, it would learn them by heart.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.core.errors import listed
from analysis.core.notes import Note
from analysis.reading.cells import keyword
from analysis.reading.layouts import PEOPLE

_PEOPLE = "|".join(PEOPLE) + (
    "|user|subj|person|patient|student|applicant|candidate|customer|client|employee"
    "|individual|member|prolific|mturk"
)
_PERSONS_ID = re.compile(rf"(.*({_PEOPLE})(p?id|uuid|code|key|no|nr|num|number)|participant|p?id)")
# These may be a job, a topic or a yes or no, so they count only if they have many values.
_PERHAPS_A_PERSON = re.compile(rf"({_PEOPLE})(name)?|(full)?name|email(address)?")
_FEWEST_VALUES = 10
ENDS_IN_ID = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[dD]$")


def participant_columns(
    table: pd.DataFrame, sensitive: Sequence[str], notes: list[Note]
) -> list[str]:
    """The columns that name a person who has several rows, the one with fewest people first."""
    found, doubtful = {}, []
    for name in table.columns.drop(sensitive):
        sure = _PERSONS_ID.fullmatch(keyword(name))
        likely = _PERHAPS_A_PERSON.fullmatch(keyword(name))
        if not (sure or likely or ENDS_IN_ID.search(name)):
            continue
        person = person_codes(table[name])
        people, named = person.max() + 1, table[name][_is_named(table[name])].nunique()
        if people == len(table) or named < 2:
            continue
        # Any other id is taken for a person's if each of its values keeps to one group.
        if sure or (
            named >= _FEWEST_VALUES
            and (likely or (table[sensitive].groupby(person).nunique() <= 1).all(axis=None))
        ):
            found[name] = people
        else:
            doubtful.append(name)
    if doubtful and not found:
        text = (
            f"{listed(doubtful)} may say whose each row is. If so, give "
            f"--column participant={doubtful[0]}, so that a person's rows stay in one fold."
        )
        notes.append(Note("perhaps_participant", text, "caveat", columns=doubtful))
    return sorted(found, key=found.__getitem__)


def person_codes(ids: pd.Series) -> np.ndarray:
    """People by number, in order of appearance. A row that names nobody is a person of its own."""
    codes = np.where(_is_named(ids), pd.factorize(ids)[0], -1 - np.arange(len(ids)))
    return pd.factorize(codes)[0]


def _is_named(ids: pd.Series) -> np.ndarray:
    return (ids.notna() & (ids != "")).to_numpy(bool, na_value=False)
