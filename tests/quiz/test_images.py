import base64
import hashlib
import io

import PIL.Image
import pyarrow
import pyarrow.parquet
import pytest

from quizharness.quiz import limits, load_quiz


def record(image, text="What is <image 1>?"):
    return {"question": text, "options": ["x", "y"], "answer": "A", "image_1": image}


def test_images_in_a_native_question_and_its_options(write, load, picture):
    for colour in ("red", "blue", "green"):
        write(f"pics/{colour}.png", picture(colour))
    text = """
        questions:
          - text: Which is the same?
            images: pics/red.png
            options: [{image: pics/blue.png}, {text: This, image: pics/green.png}]
        """
    [question] = load("q.yaml", text).questions
    assert question.text == "<image 1>\nWhich is the same?"
    assert [option.text for option in question.options] == ["<image 2>", "This <image 3>"]
    assert [(image.mark, image.data) for image in question.images] == [
        (mark, picture(colour)) for mark, colour in enumerate(("red", "blue", "green"), 1)
    ]
    assert question.images[0].sha256 == hashlib.sha256(picture("red")).hexdigest()


def test_the_content_decides_the_media_type(write, load, picture):
    write("photo.png", picture(format="JPEG"))
    write("old.bmp", picture(format="BMP"))
    uri = "data:image/png;base64," + base64.b64encode(picture(format="GIF")).decode()
    quiz = load("q.json", [record(each) for each in ("photo.png", "old.bmp", uri)])
    images = [question.images[0] for question in quiz.questions]
    assert [image.media_type for image in images] == ["image/jpeg", "image/png", "image/gif"]
    assert PIL.Image.open(io.BytesIO(images[1].data)).format == "PNG"


@pytest.mark.parametrize(
    ("image", "problem"),
    [
        ("absent.png", "is missing"),
        ("text.png", "is damaged"),
        ("cut.png", "is damaged"),
        ("cut.jpg", "is damaged"),
        ("wide.png", "pixels"),
        ("heavy.png", "limit of 20 MB"),
        ("https://example.invalid/a.png", "none is fetched"),
        (None, "no image for <image 1>"),
    ],
)
def test_a_bad_image_fails_its_question_alone(write, load, picture, monkeypatch, image, problem):
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 5000)
    write("good.png", picture())
    write("text.png", "not a picture")
    write("cut.png", picture()[:55])
    write("cut.jpg", picture(format="JPEG", size=(64, 64))[:-30])
    write("wide.png", picture(size=(100, 51)))
    with write("heavy.png", b"").open("wb") as file:
        file.truncate(limits.IMAGE_BYTES + 1)
    bad, good = load("q.json", [record(image), record("good.png")]).questions
    assert problem in bad.images[0].problem
    assert (bad.images[0].data, good.images[0].problem) == (b"", None)


def test_parquet_with_embedded_images_and_open_questions(tmp_path, picture):
    def row(name, options, answer, kind):
        return {
            "id": name,
            "question": "See <image 1>.",
            "options": options,
            "answer": answer,
            "question_type": kind,
            "image_1": {"bytes": picture(), "path": "a.png"},
            "image_2": None,
            "img_type": "['Diagrams']",
            "subfield": "Optics",
        }

    rows = [
        row("choice", "['x', \"it's\"]", "B", "multiple-choice"),
        row("number", "[]", "2.5", "open"),
        row("words", "[]", "Tampa", "open"),
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "mmmu.parquet")
    quiz = load_quiz(tmp_path / "mmmu.parquet")
    choice, number = quiz.questions
    assert (choice.options[choice.keys[0]].text, choice.subject) == ("it's", "Optics")
    assert ([image.data for image in choice.images], number.number) == ([picture()], "2.5")
    [note] = [note for note in quiz.source.notes if note.startswith("LEFT OUT 1 row")]
    assert (quiz.source.rows, "row 3" in note) == (3, True)
