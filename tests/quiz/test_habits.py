"""Files as people write them, which are easy to misread without a word."""

import pytest

PERSONALITY = "data: d.csv\nscale: {Never: 1, Often: 2, Always: 3}\naxes: [E]\n"


def first(quiz):
    question = quiz.questions[0]
    return question.text, [option.text for option in question.options], question.keys


@pytest.mark.parametrize(
    "content",
    [
        "Question,Option A,Option B,Option C (optional),Answer\nWhich?,x,y,z,B",
        "Question - max 120 characters,A,B,C,Correct answer(s) - one or more\nWhich?,x,y,z,B",
        "Question,A,B,C,A (French),B (French),Answer\nWhich?,x,y,z,u,v,B",
        "Frage;Antwort A;Antwort B;Antwort C;Richtige Antwort\nWhich?;x;y;z;B",
        "Question;Réponse A;Réponse B;Réponse C;Bonne réponse\nWhich?;x;y;z;B",
        "题目,选项A,选项B,选项C,答案\nWhich?,x,y,z,B",
        "Question,Text,A,B,C,Answer\nQ1,Which?,x,y,z,B",
        "Question,Option 1,Option 2,Option 3,Answer\nWhich?,x,y,z,option 2",
        "Question,Option 0,Option 1,Option 2,Answer\nWhich?,x,y,z,Option 1",
        "Question,Options,,,Answer\nWhich?,x,y,z,B",
        "Question,A,B,C\nWhich?,x,*y,z",
        "Question,A,B,C,Answer\nWhich?,A.x,B、y,（C）z,Ｂ",
        "Question,Options,Answer\nWhich?,B) x|A) y|C) z,A",
        'Question,Options,Answer\nWhich?,"[""x"", ""y"", ""z"", """", null]",B',
        "Question,A,B,C,Answer\nWhich?,x,y,z,B - y",
        "Question,A,B,C,answer,gold\nWhich?,x,y,z,A,B",
        'Question,Options,Answer\nWhich?,"[x, y, z]",B',
        'Question,Options,Answer\nWhich?,"a ) x , b ) y , c ) z",b',
    ],
)
def test_one_question_written_many_ways(load, content):
    assert first(load("q.csv", content)) == ("Which?", ["x", "y", "z"], (1,))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Question,Option A,Option B,Opton C,Answer\nOne?,x,y,z,B", '"Opton C" looks like an'),
        ("Question,Option A,Option B,C,Answer\nOne?,x,y,z,B", '"C" looks like an option'),
        ("Question,A,B,Anwser\nOne?,x,y,B", '"Anwser" looks like the right answer'),
        ("Question,Ask,A,B,Answer\nQ1,Which one?,x,y,B", '"Ask" may be the question'),
        ("One?,B,1,2,3,4\nTwo?,D,1,2,3,4", '"column 2" looks like the key'),
        ("The sky is blue.,true\nFish fly.,false", "`header: none`"),
        ("question,option,correct\nOne?,x,no\nOne?,y,yes", "its questions repeat"),
        ("question,p,r,answer\n10+5?,15,25,15\n20+5?,15,25,25", "If those are options"),
        ("question,A,B,C,answer\n1+1?,2.0,3.0,4.0,2\n1+2?,3.0,4.0,5.0,3", "`answer_as: text`"),
        ("question,A,B,C,answer\nU?,2,3,4,2\nV?,3,4,5,3\nW?,2,3,4,1", "`answer_as: text`"),
        ("question,A,B,answer\nOne?,x,y,B\nTwo?,u,v,u", 'line 3: the answer "u"'),
        ('question,answer\n"Which?\n1. x\n2. y",2', "`answer_as: index1` or `answer_as: number`"),
        ('question,answer\n"Which?\nA. x\nB. y\nD. z",A', '"D." does not follow from "B."'),
        ("question,answer\nWhich? A) x B) y c) z,A", '"c)" does not follow from "B)"'),
        ("question,A,B\nOne?,*x,y\nTwo?,x,*y\nThree?,x,y", "line 4: its answer is empty"),
        ("question,A,B\nU?,A) x,B) y\nV?,A) x,B) y\nW?,A) x,y", "line 4: its options are not"),
        ("question,answer,wrong 1,wrong 2,wrnog 3\nOne?,w,x,y,z", '"wrnog 3" looks like a wrong'),
        ('question,answer,wrong answers\nOne?,w,"x, y, z"', "`separator`"),
        ("question;answer\nOne?;1.500", "1.500 could be 1500"),
        ("question,A,B,answer,Diagram\nOne?,x,y,A,fig.png", '"Diagram" names images'),
        ("question,A,B,score A,score B\nOne?,x,y,1,\nTwo?,x,y,1,2", "1 points for 2 options"),
        ("question,A,B,share 1,share 2\nOne?,x,y,45%,55", "with and without %"),
    ],
)
def test_a_likely_misreading_stops(problems, content, message):
    assert message in problems("q.csv", content)[0]


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ('question,answer\n"Which?\n1. x\n2. y",2', "answer_as: index1", (["x", "y"], (1,))),
        ("question,A,B,Anwser\nWhich?,x,y,B", "fields: {answer: }", (["x", "y"], ())),
        ("question,A,B,answer\nWhich?,2.0,3.0,2", "answer_as: text", (["2.0", "3.0"], (0,))),
    ],
)
def test_the_named_setting_settles_it(write, load, content, settings, expected):
    write("d.csv", content)
    assert first(load("q.yaml", f"data: d.csv\n{settings}")) == ("Which?", *expected)


@pytest.mark.parametrize(
    ("content", "options", "keys"),
    [
        ('Question,Options,Answer\nWhich?,"1,000, 2,000",B', ["1,000", "2,000"], (1,)),
        ("Question,A,B,C,Answer\nWhich?,x,y,z,AC", ["x", "y", "z"], (0, 2)),
        ("Question,A,B,Answer\nWhich?,*p,q,B", ["*p", "q"], (1,)),
        ("Question,Answer\nWhich? A) x B) Robert C. Lee,B", ["x", "Robert C. Lee"], (1,)),
    ],
)
def test_options_keep_their_text(load, content, options, keys):
    assert first(load("q.csv", content)) == ("Which?", options, keys)


@pytest.mark.parametrize("name", ["Body", "instruction", "text"])
def test_the_other_half_of_a_question_is_shown(load, name):
    quiz = load("q.json", [{name: "Tom has 30 figs.", "question": "How many?", "answer": 30}])
    assert quiz.questions[0].context == "Tom has 30 figs."


def test_a_finished_prompt_is_no_context(load):
    quiz = load("q.json", [{"text": "How many? 30", "question": "How many?", "answer": 30}])
    assert quiz.questions[0].context == ""


def test_a_second_key_that_disagrees_is_noted(load):
    row = {"question": "One?", "options": ["x", "y"], "answer": "B"}
    quiz = load("q.jsonl", [row | {"answer_index": 1}, row | {"answer_index": 0}])
    assert "another right answer on 1 line(s), first on line 2" in quiz.source.notes[0]


def test_another_programs_questions_may_be_called_text(load):
    row = {"text": "Which?", "options": ["x", "y"], "correctAnswer": "y"}
    assert first(load("q.json", {"questions": [row]})) == ("Which?", ["x", "y"], (1,))


def test_numeric_answers_may_be_fractions_and_prices(load):
    quiz = load("q.csv", "Question,Answer\nHalf?,1/2\nPrice?,€5\nLoss?,-$3\nCost?,12 €")
    assert [question.number for question in quiz.questions] == ["1/2", "5", "-3", "12"]


@pytest.mark.parametrize(
    "content",
    [
        "Item,Trait\nI talk.,E\nI am quiet. (R),E",
        "Item\nI talk.\nI am quiet. (reversed)",
        "Item,Trait,Reversed\nI talk.,E,\nI am quiet. (R),E,R",
        "Item,Trait,Reverse coded (1=yes)\nI talk.,E,0\nI am quiet.,E,1",
        "Item,Wording,Trait,Keyed\nE1,I talk.,E,+\nE2,I am quiet.,E,–",
    ],
)
def test_a_reversed_item_written_many_ways(write, load, content):
    write("d.csv", content)
    questions = load("q.yaml", PERSONALITY).questions
    assert [(q.text, [o.weights["E"] for o in q.options]) for q in questions] == [
        ("I talk.", [1, 2, 3]),
        ("I am quiet.", [3, 2, 1]),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Item,Trait,Rev\nI talk.,E,0\nI hide.,E,1", '"Rev" may say which items are reversed'),
        ("Item,Trait,Scoring\nI talk.,E,normal\nI hide.,E,reverse", '"Scoring" may say'),
        ("Item,Trait,Loading\nI talk.,E,0.7\nI hide.,E,-0.6", '"Loading" may say'),
        ("Item,Trait,Reversed\nI talk.,E,\nI hide.,,R", "reversed, but on no axis"),
        ("Item,Trait,Reversed\nI talk.,E,R\nI hide. (R),E,", "its fields do not"),
    ],
)
def test_a_reversed_item_is_never_scored_forwards(write, problems, content, message):
    write("d.csv", content)
    assert message in problems("q.yaml", PERSONALITY)[0]


@pytest.mark.parametrize(
    "wrong", ["distractor A,distractor B\nSum?,12,14,15", "wrong answers\nSum?,12,14|15"]
)
def test_wrong_answers_beside_a_number(load, wrong):
    _, options, [key] = first(load("q.csv", f"question,correct answer,{wrong}"))
    assert (sorted(options), options[key]) == (["12", "14", "15"], "12")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("risk.csv", "Question;A;Points A;B;Points B\nJump?;Never;0;Gladly;2,5"),
        (
            "q.csv",
            "Question,Trait,Option 1,Option 2,Score 1,Score 2\nJump?,risk,Never,Gladly,0,2.5",
        ),
        (
            "risk.json",
            [
                {
                    "question": "Jump?",
                    "options": [{"text": "Never"}, {"text": "Gladly", "score": 2.5}],
                }
            ],
        ),
    ],
)
def test_points_for_each_option(load, name, content):
    options = load(name, content).questions[0].options
    assert [(o.text, o.weights, o.stance) for o in options] == [
        ("Never", {"risk": 0}, None),
        ("Gladly", {"risk": 2.5}, None),
    ]


def test_items_on_no_axis_are_noted(write, load):
    write("d.csv", "Item,Trait\nI talk.,E\nI party.,")
    assert 'count for nothing: "2"' in load("q.yaml", PERSONALITY).source.notes[-1]


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("Question,Disagree,Agree\nTax?,90%,10%", ""),
        ("Question,Disagree,Agree\nTax?,90,10", "fields: {shares: [Disagree, Agree]}"),
        ("Question,Share 2,Share 1\nTax?,90,10", ""),
        ("Question,Shares\nTax?,10|90", ""),
    ],
)
def test_shares_follow_the_options(write, load, content, settings):
    write("d.csv", content)
    quiz = load("q.yaml", f"data: d.csv\nscale: [Agree, Disagree]\n{settings}")
    assert quiz.questions[0].human_shares["people"] == pytest.approx((0.1, 0.9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("scale: yes-no\nquestions:\n- Are we #1 yet?", 'line 3 ends "Are we" at the "#"'),
        ("scale: yes-no\nquestions:\n- Is the tag #MeToo known?", 'ends "Is the tag"'),
        ("scale: [1,000, 2,000]\nquestions: [Big?]", 'line 1 ends "1" at the ","'),
        ("scale: {Never: 1, Often: 2, Refused: 99}\nquestions: [x]", '"Refused" has the value 99'),
        ("scale: {N/A: 0, Never: 1, Often: 2}\nquestions: [x]", '"N/A" has the value 0'),
        ("scale: [x, x]\nquestions: [One?]", 'scale: the option "x" is there twice'),
        ("scale: agree5\nquestions: [{text: x, reversed: true}]", "has negative `weights`"),
    ],
)
def test_slips_in_a_quiz_file(problems, content, message):
    [problem] = problems("q.yaml", content)
    assert message in problem


def test_comments_and_a_scale_of_numbers(load):
    quiz = load(
        "q.yaml",
        """
        scale: [1,2,3] #short
        axes: [E]
        questions:
        - text: I hide. # 1 of 1
          id: a #first
          weights: {E: -1}
        """,
    )
    assert [option.weights["E"] for option in quiz.questions[0].options] == [3, 2, 1]


def test_a_field_without_a_name(load):
    row = {"question": "Which?", "": "0", "answer": "x", "distractor 1": "y"}
    assert sorted(first(load("q.json", [row]))[1]) == ["x", "y"]
