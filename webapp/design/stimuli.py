"""Stimuli: what stands for each item in each context.

A stimulus is served under a digest of its content, which names neither its item nor its file.
"""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from webapp.design.fields import Text
from webapp.design.study import MAX_ITEMS

Medium = Literal["text", "picture", "audio", "video"]


class Stimulus(NamedTuple):
    address: str
    medium: Medium
    text: str | None
    path: Path | None


@dataclass
class Context:
    """`id` is None if the study has one context and no name for it."""

    id: str | None
    prompt: list[Stimulus] = field(default_factory=list)
    stimuli: dict[str, Stimulus] = field(default_factory=dict)
    # Its items, in the random order from which its pairs are dealt.
    dealing_order: list[str] = field(default_factory=list)


class GoldStimulus(NamedTuple):
    prompt: list[Stimulus]
    label: Text | None
    stimulus: Stimulus | None


class Summary(TypedDict):
    """What the database keeps of the stimuli: enough to notice a change, and to export."""

    digest: str
    contexts: int
    items: list[str]
    has_texts: bool
    ascii: bool


@dataclass
class Stimuli:
    contexts: dict[str | None, Context] = field(default_factory=dict)
    # In reference order, which is that of their first appearance.
    items: list[str] = field(default_factory=list)
    gold: dict[str, GoldStimulus] = field(default_factory=dict)
    by_address: dict[str, Stimulus] = field(default_factory=dict)
    dealing_order: list[Context] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def summary(self) -> Summary | None:
        if not self.by_address:
            return None
        contexts = self.contexts.values()
        shown: list[object] = [self.items]
        for context in contexts:
            addresses = [one.address for one in (*context.prompt, *context.stimuli.values())]
            shown.append([context.id, list(context.stimuli), addresses])
        shown += [gold.stimulus and gold.stimulus.address for gold in self.gold.values()]
        names = list(filter(None, self.contexts))
        return Summary(
            digest=hashlib.sha256(json.dumps(shown).encode()).hexdigest(),
            contexts=len(names),
            items=self.items[:MAX_ITEMS],
            has_texts=any(s.medium == "text" for one in contexts for s in one.stimuli.values()),
            ascii="".join(names + self.items).isascii(),
        )


def gold_items(number: int) -> tuple[str, str]:
    """What the response table calls the better and the worse option of a gold question."""
    return f"gold{number}_better", f"gold{number}_worse"
