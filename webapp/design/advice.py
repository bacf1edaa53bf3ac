"""What is doubtful about a study that can be served."""

import re
from collections.abc import Iterator
from pathlib import Path

from webapp.design.stimuli import Stimuli
from webapp.design.study import Study

HEAVY_PICTURE_BYTES = 600_000
# A shorter name, such as A or 12, turns up in texts by chance.
_SHORTEST_TELLING_NAME = 4
_LABEL_WORDS = re.compile(r"\b(label|badge|tagged|marked)|ラベル|バッジ|」と表示", re.IGNORECASE)
_QUOTED = re.compile(r'["“「«]\W*(\w[^"”」»\n]{0,60}?)[*_.,\s]*["”」»]')
_SENTENCE_END = re.compile(r'(?<=[.!?])\s+|(?<=[.!?]["”])\s+|(?<=。)|\n\n')


def advise(study: Study, stimuli: Stimuli, folder: Path) -> Iterator[str]:
    yield from _about_stimuli(study, stimuli, folder)
    shown = {cue.name: {level.name for level in cue.levels} for cue in study.shown_cues}
    for cue in study.cues:
        if unused := [one.name for one in cue.levels if one.name not in shown.get(cue.name, ())]:
            what = f"{', '.join(unused)} of the cue" if cue.name in shown else "the cue"
            yield f"No arm shows {what} {cue.name!r}."
    for language in study.languages:
        if label := _label_explained_in_vain(study, language):
            yield (
                f"The debrief explains {label}, which the study does not show. Rewrite `debrief`, "
                "so that participants are told what was really done."
            )
            break
    if study.recruiter.preset == "prolific" and study.recruiter.turned_away is None:
        yield (
            "Those who find the study full get no code. Make one on Prolific that asks for a "
            'return, and add turned_away = { code = "..." } to [recruiter].'
        )


def _about_stimuli(study: Study, stimuli: Stimuli, folder: Path) -> Iterator[str]:
    pictures = [folder / item.picture for item in study.items if item.picture]
    pictures += [
        one.path for one in stimuli.by_address.values() if one.path and one.medium == "picture"
    ]
    if heavy := [path.name for path in pictures if path.stat().st_size > HEAVY_PICTURE_BYTES]:
        yield (
            f"Pictures over {HEAVY_PICTURE_BYTES // 1000} kB keep people with a slow connection "
            f"waiting. There are {len(heavy)}, such as {heavy[0]}. Save them smaller."
        )
    signed = [
        item
        for context in stimuli.contexts.values()
        for item, stimulus in context.stimuli.items()
        if len(item) >= _SHORTEST_TELLING_NAME and item.lower() in (stimulus.text or "").lower()
    ]
    if signed:
        yield (
            f"Texts that hold their own item's name are not judged blind. There are {len(signed)}, "
            f"such as one of {signed[0]!r}."
        )


def _label_explained_in_vain(study: Study, language: str) -> str | None:
    """A label that the debrief quotes, or any that it speaks of, if participants see none such."""
    levels = [level for cue in study.shown_cues for level in cue.levels]
    labels = [text for level in levels for text in (level.label, level.line) if text]
    others = [study.question, study.tie, *(item.label for item in study.items)]
    seen = "\n".join(text[language] for text in labels + others if text).casefold()
    sentences = list(filter(_LABEL_WORDS.search, _SENTENCE_END.split(study.debrief[language])))
    for sentence in sentences:
        for quoted in _QUOTED.findall(" ".join(sentence.split())):
            if quoted.casefold() not in seen:
                return f'the label "{quoted}"'
    return "a label or badge" if sentences and not labels else None
