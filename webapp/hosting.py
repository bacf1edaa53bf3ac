"""What one server hosts, as its views see it."""

from flask import abort, current_app

from webapp.collecting.answers import Receipt, Submission, store_answers
from webapp.collecting.health import probe
from webapp.design.loading import HostedStudy
from webapp.limits import CONSENTS_PER_MINUTE, RateLimit
from webapp.storage.database import Database
from webapp.storage.group_commit import GroupCommit


class Site:
    def __init__(
        self, database: Database, studies: dict[str, HostedStudy], allow_bots: bool = False
    ) -> None:
        self.database = database
        self.studies = studies
        self.allow_bots = allow_bots
        self.answers = GroupCommit[Submission, Receipt](database, store_answers)
        self.health = GroupCommit[str, None](database, probe)
        self.consent_limit = RateLimit(CONSENTS_PER_MINUTE)

    def hosted(self, name: str) -> HostedStudy:
        return self.studies.get(name) or abort(404)


def current_site() -> Site:
    return current_app.extensions["site"]
