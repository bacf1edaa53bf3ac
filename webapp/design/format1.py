"""Study files of format 1, whose one badge is a cue in format 2. Nothing else knows of them."""

import re
from typing import Any

from webapp.design.cues import EMPHASIS_CUE

FORMAT_1_KEYS = ("emphasis", "badge", "unbadged_share")
_NO_EMPHASIS: tuple[object, ...] = ({}, {"scale": 1}, {"label": None, "scale": 1})
_OLD_KEYS = {
    r"^cues\[1\]\.levels\[1\]": "emphasis",
    rf"\.cues\.{EMPHASIS_CUE}\.on": ".badge",
    rf"\.cues\.{EMPHASIS_CUE}\.absent_share": ".unbadged_share",
}


def upgrade(values: dict[str, Any]) -> dict[str, Any]:
    """The same study in format 2. Whatever is malformed is passed on, to be reported."""
    if values.get("format") != 1:
        return values
    values = values | {"format": 2}
    if "cues" in values:  # only the number was left as it was
        return values
    emphasis, badged = values.pop("emphasis", {}), False
    if isinstance(values.get("arms"), list):
        values["arms"] = [dict(arm) if isinstance(arm, dict) else arm for arm in values["arms"]]
        for arm in (arm for arm in values["arms"] if isinstance(arm, dict)):
            badge, share = arm.pop("badge", "none"), arm.pop("unbadged_share", 0)
            if badge != "none" or share:
                arm["cues"], badged = {EMPHASIS_CUE: {"on": badge, "absent_share": share}}, True
    if badged or emphasis not in _NO_EMPHASIS:
        level = {"name": "badge"} | emphasis if isinstance(emphasis, dict) else emphasis
        values["cues"] = [{"name": EMPHASIS_CUE, "levels": [level]}]
    return values


def with_old_keys(mistake: str) -> str:
    """A mistake in the upgraded study, under the key that the file has."""
    for new, old in _OLD_KEYS.items():
        mistake = re.sub(new, old, mistake, count=1)
    return mistake
