"""The sushi task as an oTree project, in its two forms: a page a question, and one live page."""

import secrets

SESSION_CONFIGS = [
    {"name": name, "app_sequence": [name], "num_demo_participants": 1} for name in ("paged", "live")
]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1, "participation_fee": 0}
LANGUAGE_CODE = "en"
SECRET_KEY = secrets.token_hex()
