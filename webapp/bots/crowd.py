"""A crowd of bots that take a study, several at a time."""

import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import analysis
from webapp.bots.behaviour import Behaviour
from webapp.bots.client import Client
from webapp.design.survey import When

_TURNED_AWAY = ("full", "paused", "closed")


@dataclass
class Tally:
    completed: int = 0
    dropped_out: int = 0
    turned_away: int = 0
    # [participant, trial, chosen] for each answer that the server confirmed.
    acknowledged: list[tuple[str, int, str | None]] = field(default_factory=list)
    # The effect that each level of each cue has on them.
    effects: dict[str, float] = field(default_factory=dict)


@dataclass
class Bots:
    """`run` sends them; `tally` holds what they achieved, also if it raises."""

    link: str
    participants: int
    concurrency: int = 16
    drop_out: float = 0.0
    fail: float = 0.0
    pause: float = 0.0
    patience: float = 10.0
    answers_per_request: int = 1
    seed: int = 0
    kind: str = "shift"
    effects: dict[str, float] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally, init=False)

    def run(self) -> Tally:
        with closing(Client(self.link, self.patience)) as client:
            client.follow_to_study()
            study = _accepted(client.call("bots"))
        self.link = client.link
        self._behaviour = Behaviour(study, self.kind, self.effects, self.answers)
        self.tally.effects = self._behaviour.effects
        self._waiting = iter(range(self.participants))
        self._door, self._counting = threading.Lock(), threading.Lock()
        self._stopped = threading.Event()
        with ThreadPoolExecutor(self.concurrency) as pool:
            try:
                for lane in [pool.submit(self._lane) for _ in range(self.concurrency)]:
                    lane.result()
            finally:
                self._stopped.set()
        return self.tally

    def _lane(self) -> None:
        with closing(Client(self.link, self.patience)) as client:
            try:
                while self._next_bot(client):
                    pass
            except BaseException:
                self._stopped.set()
                raise

    def _next_bot(self, client: Client) -> bool:
        token = secrets.token_urlsafe(32)
        # Bots consent in their order, so that a seed gives each the same arm and plan again.
        with self._door:
            if self._stopped.is_set() or (number := next(self._waiting, None)) is None:
                return False
            rng = np.random.default_rng([self.seed, number])
            consent = {"simulated": True, "seed": int(rng.integers(1 << 53))}
            try:
                session = client.call("consent", token, consent)
            except BaseException:
                self._stopped.set()  # before the next bot gets in and waits as long again
                raise
        if session.get("error") in _TURNED_AWAY:
            self._count("turned_away")
        else:
            self._answer(client, token, _accepted(session), rng)
        return True

    def _answer(
        self, client: Client, token: str, session: dict[str, Any], rng: np.random.Generator
    ) -> None:
        def send_survey(when: When) -> dict[str, Any]:
            part = {"when": when, "answers": self._behaviour.fill_in(when, rng)}
            return _accepted(client.call("survey", token, part))

        plan, fate = _with_secrets(client, token, session["plan"]), rng.random()
        answers = self._behaviour.choose(plan, rng, attentive=fate < 1 - self.fail)
        if fate < self.drop_out:
            answers = answers[: rng.integers(len(answers))]
        receipt = send_survey("before") if "before" in session["survey_left"] else {"ending": None}
        for start in range(0, len(answers), self.answers_per_request):
            if self.pause:
                time.sleep(self.pause)
            if self._stopped.is_set():
                return
            batch = answers[start : start + self.answers_per_request]
            receipt = client.call("answers", token, {"answers": batch})
            if receipt.get("error") in _TURNED_AWAY:  # its place lapsed before its first answer
                return self._count("turned_away")
            _accepted(receipt)
            self.tally.acknowledged.extend(
                [
                    (session["participant"], one["trial"], plan[one["trial"] - 1].get(one["side"]))
                    for one in batch
                ]
            )
        if "after" in session["survey_left"] and len(answers) == len(plan):
            receipt = send_survey("after")
        self._count("completed" if receipt["ending"] else "dropped_out")

    def _count(self, outcome: str) -> None:
        with self._counting:
            setattr(self.tally, outcome, getattr(self.tally, outcome) + 1)


def _with_secrets(client: Client, token: str, plan: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The plan with what a person would read off the screen: the items, and the gold answers."""
    if all(question["left"] for question in plan):
        return plan
    stored = _accepted(client.call("bots/plan", token))["plan"]
    return [
        question | {"left": t["left_item"], "right": t["right_item"], "instructed": t["expected"]}
        for question, t in zip(plan, stored, strict=True)
    ]


def _accepted(reply: dict[str, Any]) -> dict[str, Any]:
    if "error" in reply:
        raise analysis.InputError(f"The server refused: {reply['message']}")
    return reply
