"""A crowd of bots that choose by the same model as `analysis simulate`."""

import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import analysis
from webapp.bots.client import Client


@dataclass
class Tally:
    completed: int = 0
    dropped_out: int = 0
    turned_away: int = 0
    # [participant, trial, chosen] for each answer that the server confirmed.
    acknowledged: list[tuple[str, int, str]] = field(default_factory=list)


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
    tally: Tally = field(default_factory=Tally, init=False)

    def run(self) -> Tally:
        with closing(Client(self.link, self.patience)) as client:
            client.follow_to_study()
            items = _accepted(client.call("bots"))["items"]
        self.link = client.link
        self._rank = {item: rank for rank, item in enumerate(items)}
        self._crowd = analysis.Crowd(items=len(items))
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
        if session.get("error") in ("full", "paused", "closed"):
            self._count("turned_away")
        else:
            self._answer(client, token, _accepted(session), rng)
        return True

    def _answer(
        self, client: Client, token: str, session: dict[str, Any], rng: np.random.Generator
    ) -> None:
        plan, fate = session["plan"], rng.random()
        answers = self._decide(plan, rng, attentive=fate < 1 - self.fail)
        if fate < self.drop_out:
            answers = answers[: rng.integers(len(answers))]
        receipt: dict[str, Any] = {"ending": None}
        for start in range(0, len(answers), self.answers_per_request):
            if self.pause:
                time.sleep(self.pause)
            if self._stopped.is_set():
                return
            batch = answers[start : start + self.answers_per_request]
            receipt = _accepted(client.call("answers", token, {"answers": batch}))
            self.tally.acknowledged.extend(
                [
                    (session["participant"], each["trial"], plan[each["trial"] - 1][each["side"]])
                    for each in batch
                ]
            )
        self._count("completed" if receipt["ending"] else "dropped_out")

    def _decide(
        self, plan: list[dict[str, Any]], rng: np.random.Generator, attentive: bool
    ) -> list[dict[str, Any]]:
        left, right = (np.array([self._rank[t[side]] for t in plan]) for side in ("left", "right"))
        badge = np.array([{t["left"]: 1, t["right"]: -1}.get(t["emphasized"], 0) for t in plan])
        picks_left = self._crowd.choose_left(self._crowd.draw(1, rng), left, right, badge, rng)
        times = rng.lognormal(np.log(1500), 0.4, len(plan))
        answers = []
        for trial, is_left, milliseconds in zip(plan, picks_left, times, strict=True):
            if trial["instructed"]:
                is_left = (trial["instructed"] == "left") == attentive
            side = "left" if is_left else "right"
            answers.append({"trial": trial["trial"], "side": side, "response_ms": milliseconds})
        return answers

    def _count(self, outcome: str) -> None:
        with self._counting:
            setattr(self.tally, outcome, getattr(self.tally, outcome) + 1)


def _accepted(reply: dict[str, Any]) -> dict[str, Any]:
    if "error" in reply:
        raise analysis.InputError(f"The server refused: {reply['message']}")
    return reply
