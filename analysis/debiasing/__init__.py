"""Ways to estimate what people would choose if the display did not sway them."""

# Kept here so that `--help` can list them without numpy. It shows each one's first sentence.
METHODS = {
    "raw": "The share of wins, with nothing removed.",
    "stratified": "The shares of wins with the cue and without it, averaged. This is the stability "
    "paper's method; a strong cue pulls its results toward one half.",
    "model": "A model of each answer, which gives what would be chosen with no cue. It allows for "
    "a cue that tips close choices, and for one that is simply followed.",
    "pr": "The prejudice remover. It is a logistic regression that is penalised when its "
    "predictions depend on the cue.",
    "uh": "The unfairness hater. It is a logistic regression that is penalised for agreeing with "
    "a prediction made from the cue alone.",
    "cv2nb": "Calders and Verwer's two naive Bayes. It has one classifier for items with the cue "
    "and one for those without, adjusted until both pick winners equally often.",
    "lr": "Plain logistic regression, a control for pr and uh.",
    "nb": "Plain naive Bayes, a control for cv2nb.",
}
