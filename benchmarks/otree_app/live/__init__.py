import random

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models


class C(BaseConstants):
    NAME_IN_URL = "live"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    answered = models.IntegerField(initial=0)


class Answer(ExtraModel):
    player = models.Link(Player)
    trial = models.IntegerField()
    side = models.StringField()
    response_ms = models.FloatField()


def creating_session(subsession):
    # A group each is oTree's fastest form: every live message looks up the whole group.
    subsession.set_group_matrix([[player] for player in subsession.get_players()])


class Choose(Page):
    @staticmethod
    def js_vars(player):
        return {"plan": [random.sample(range(10), 2) for _ in range(50)]}

    @staticmethod
    def live_method(player, answer):
        player.answered += 1
        Answer.create(player=player, **answer)
        return {player.id_in_group: {"answered": player.answered}}


page_sequence = [Choose]
