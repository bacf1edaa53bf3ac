"""Simulated crowds and studies, for which the truth is known."""

# What the badge does to each crowd. Kept here so that `--help` can list them without numpy.
CROWDS = {
    "shift": "everyone's taste shifts toward the badge by the same amount",
    "follow": "each answer just follows the badge with some chance",
    "varied": "the shift varies from person to person",
    "followers": "some people always follow the badge, and the rest ignore it",
    "lopsided": "the badge shifts tastes far more when it is on the less popular item",
}
