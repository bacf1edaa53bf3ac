"""Ways to estimate what people would choose if the display did not sway them."""

# Kept here so that `--help` can list them without numpy.
METHODS = {
    "raw": "the share of wins, with nothing removed",
    "stratified": "the paper's equation 2: the shares with and without the cue, averaged",
    "model": "what people would choose with no cue, from a model of shift and following",
    "pr": "the prejudice remover",
    "uh": "the unfairness hater",
    "cv2nb": "Calders and Verwer's two naive Bayes",
    "lr": "plain logistic regression, a control for pr and uh",
    "nb": "plain naive Bayes, a control for cv2nb",
}
