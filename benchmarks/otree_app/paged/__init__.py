import random

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "paged"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 50


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    left = models.StringField()
    right = models.StringField()
    side = models.StringField(choices=["left", "right"])
    response_ms = models.FloatField()


def creating_session(subsession):
    for player in subsession.get_players():
        player.left, player.right = (f"item{number}" for number in random.sample(range(10), 2))


class Choose(Page):
    form_model = "player"
    form_fields = ("side", "response_ms")


page_sequence = [Choose]
