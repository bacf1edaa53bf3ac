"""What one server hosts, as its views see it."""

from dataclasses import dataclass

from flask import abort, current_app

from webapp.design.loading import HostedStudy
from webapp.storage.database import Database


@dataclass(frozen=True)
class Site:
    database: Database
    studies: dict[str, HostedStudy]
    allow_bots: bool = False

    def hosted(self, name: str) -> HostedStudy:
        return self.studies.get(name) or abort(404)


def current_site() -> Site:
    return current_app.extensions["site"]
