"""Made-up answers in the shapes that other tools save are read right, or refused with a remedy."""

import json

import pytest

import analysis

QUALTRICS = (
    "StartDate,Progress,Finished,ResponseId,left,right,Q1\n"
    'Start Date,Progress,Finished,Response ID,left,right,"Which do you prefer?\nPick one."\n'
    '"{""ImportId"":""startDate"",""timeZone"":""Z""}","{""ImportId"":""progress""}",'
    '"{""ImportId"":""finished""}","{""ImportId"":""_recordId""}","{""ImportId"":""left""}",'
    '"{""ImportId"":""right""}","{""ImportId"":""QID1""}"\n'
    "2025-01-31 10:00:00,100,True,R_1,fig,kiwi,fig\n"
    "2025-01-31 10:05:00,100,True,R_2,kiwi,lime,lime\n"
)
MECHANICAL_TURK = (
    '"HITId","Title","WorkerId","AssignmentStatus","Input.image_a","Input.image_b",'
    '"Answer.choice","Approve","Reject"\n'
    '"3A","Pick one, quickly","A1","Submitted","fig","kiwi","A"\n'
    '"3B","Pick one, quickly","A2","Rejected","fig","kiwi","B"\n'
    '"3C","Pick one, quickly","A3","Approved","kiwi","lime","B"\n'
)
PSYCHOPY = (
    "\ufeffleft_img,right_img,trials.thisN,key_resp.keys,key_resp.rt,participant,date,\n"
    ",,,,,01,2025-01-31_10h00.00.000,\n"
    "fig,kiwi,0,left,0.81,01,2025-01-31_10h00.00.000,\n"
    "kiwi,fig,1,None,,01,2025-01-31_10h00.00.000,\n"
    "kiwi,lime,2,right,1.2,01,2025-01-31_10h00.00.000,\n"
)
JSPSYCH = [
    {"rt": 900, "stimulus": "<p>Hello</p>", "response": " ", "trial_index": 0, "subject": "s1"},
    {"rt": 812, "left": "fig", "right": "kiwi", "response": 0, "trial_index": 1, "subject": "s1"},
    {"rt": 640, "left": "kiwi", "right": "lime", "response": 1, "trial_index": 2, "subject": "s1"},
    {"response": {"age": "31"}, "trial_index": 3, "subject": "s1"},
]
GORILLA = (
    "Event Index,Participant Private ID,Trial Number,Zone Type,Response,ImageLeft,ImageRight\n"
    "1,101,BEGIN TASK,,,,\n"
    "2,101,1,fixation,,fig,kiwi\n"
    "3,101,1,response_button_image,fig,fig,kiwi\n"
    "4,101,2,response_button_image,lime,kiwi,lime\n"
    "5,101,END TASK,,,,\n"
    "END OF FILE\n"
)
LABEL_STUDIO = (
    '"annotation_id","annotator","created_at","id","image1","image2","lead_time","pw"\n'
    '1,1,"2025-01-31T10:00:00.1Z",1,"fig","kiwi",3.2,"[{""selected"":""left""}]"\n'
    '2,2,"2025-01-31T10:01:00.1Z",2,"kiwi","lime",2.9,"[{""selected"":""right""}]"\n'
)
FOOTBALL = (
    "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,FTR,Referee,B365H,,\r\n"
    "E0,16/08/03,fig,kiwi,2,1,H,M Müller,1.4\r\n"
    "E0,17/08/03,kiwi,lime,0,1,A,A Wiley,2.5,,,,,\r\n"
    ",,,,,,,,,,\r\n"
).encode("cp1252")
TENNIS = (
    "tourney_id,draw_size,winner_id,winner_seed,winner_name,loser_id,loser_seed,loser_name,score\n"
    "2024-0339,32,1,2,fig,2,,kiwi,7-6(5) 6-4\n2024-0339,32,3,,lime,2,,kiwi,6-3 3-0 RET\n"
)
R_CSV = '"","subject","left","right","chosen","rt"\n"1",1,"fig","kiwi","fig",NA\n"2",1,"kiwi","lime","lime",1e+03\n'  # noqa: E501
EXCEL = "Studie März;;;;\r\nleft;right;chosen;response_ms;completed\r\nfig;kiwi;fig;1.812,5;WAHR\r\nkiwi;lime;lime;640;WAHR\r\n;;;;\r\n"  # noqa: E501
SIDES = ['[{"selected":"left"}]', '[{"selected":"right"}]']

EXPORTS = {
    "Qualtrics": (QUALTRICS, {"columns": {"chosen": "Q1"}}),
    "Mechanical Turk": (MECHANICAL_TURK, {}),
    "PsychoPy": (PSYCHOPY, {"columns": {"chosen": "key_resp.keys"}}),
    "jsPsych": (json.dumps(JSPSYCH), {"columns": {"chosen": "response"}, "winner_words": "01"}),
    "Gorilla": (GORILLA, {"columns": {"chosen": "Response"}}),
    "Label Studio": (LABEL_STUDIO, {"columns": {"chosen": "pw"}, "winner_words": SIDES}),
    "football": (FOOTBALL, {}),
    "tennis": (TENNIS, {}),
    "R": (R_CSV, {}),
    "German Excel": (EXCEL.encode("cp1252"), {}),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_gives_its_answers_and_no_others(read, tool):
    content, options = EXPORTS[tool]
    responses = read(content, **options)
    assert responses.chosen.tolist() == ["fig", "lime"]
    assert {*responses.left, *responses.right} == {"fig", "kiwi", "lime"}


@pytest.mark.parametrize("tool", [tool for tool in EXPORTS if EXPORTS[tool][1]])
def test_an_export_whose_choice_has_a_name_of_its_own_is_refused_with_the_option(read, tool):
    with pytest.raises(analysis.InputError, match="--column chosen=NAME"):
        read(EXPORTS[tool][0])
