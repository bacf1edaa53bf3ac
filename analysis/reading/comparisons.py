"""The way in for every analysis: a table is checked and coded once, and then passed down."""

from typing import TypeAlias

import pandas as pd

from analysis.core.selection import Selection, select_comparisons
from analysis.reading.responses import read_responses

Responses: TypeAlias = pd.DataFrame | Selection


def read_comparisons(responses: Responses) -> Selection:
    """The usable comparisons of a table in any layout. A selection is returned as it is."""
    if isinstance(responses, Selection):
        return responses
    return select_comparisons(read_responses(responses))
