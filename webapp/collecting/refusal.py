"""A participant's request that the rules do not allow."""

REFUSALS = {
    "malformed": (400, "The request is not of the expected form."),
    "worker_id_needed": (400, "This study needs your worker id."),
    "bad_link": (400, "The recruiter has not filled in the link. Open it from their site."),
    "unknown_token": (401, "The token is missing, or does not belong to this study."),
    "foreign": (403, "The request came from another site."),
    "bots_not_allowed": (403, "This server accepts no bots. Start it with --allow-bots."),
    "original_token_needed": (403, "Withdrawal needs the link with which you began."),
    "too_slow": (408, "The request took too long to arrive. Try again."),
    "full": (409, "The study has all the participants that it needs."),
    "paused": (409, "The study is paused."),
    "closed": (409, "The study is closed."),
    "taken_part": (409, "This worker joined through another of the recruiter's studies."),
    "consent_changed": (409, "The consent text has changed. Load the page again."),
    "out_of_order": (409, "An earlier answer is missing."),
    "unfinished": (409, "Answers can be withdrawn once the last one is stored."),
    "too_many": (429, "Too many people have joined from this address. Try again in a minute."),
    "unavailable": (503, "The database cannot be used just now. Try again."),
}


class RefusedError(Exception):
    """`more` goes into the reply beside the error's name and message."""

    def __init__(self, name: str, detail: str | None = None, **more: object) -> None:
        self.name = name
        self.status, message = REFUSALS[name]
        self.reply = {"error": name, "message": detail or message, **more}
        super().__init__(detail or message)
