"""Folders, datasets, subsets and few-shot examples."""

import sys
from dataclasses import replace

import pytest

from quizharness.errors import InputError, MissingExtra
from quizharness.quiz import load_examples, load_quiz, select
from quizharness.settings import Settings


def rows(name, count=3):
    return "".join(f"{name} {n}?,w,x,y,z,{'ABCD'[n % 4]}\n" for n in range(count))


@pytest.fixture
def benchmark(write, tmp_path):
    for subject in ("art", "case_law"):
        for split in ("test", "dev"):
            write(f"bench/{split}/{subject}_{split}.csv", rows(f"{subject} {split}"))
    return tmp_path / "bench"


def ids(quiz):
    return [question.id for question in quiz.questions]


def shown(quiz, index=0, **settings):
    return [e.text for e in load_examples(quiz, Settings(**settings))(quiz.questions[index])]


def test_a_folder_reads_its_test_split_and_names_subjects(benchmark):
    quiz = load_quiz(benchmark)
    assert ids(quiz) == [f"{subject}/{n}" for subject in ("art", "case_law") for n in (1, 2, 3)]
    assert quiz.questions[3].text == "case_law test 0?"
    assert "art_dev.csv" in quiz.source.notes[0]
    assert load_quiz(benchmark / "test").name == "bench-test"


def test_a_subject_that_ends_like_a_split_is_still_read(write, tmp_path):
    write("driving_test.csv", rows("driving"))
    write("web_dev.csv", rows("web"))
    assert len(load_quiz(tmp_path).questions) == 6


def test_the_hash_follows_the_data(benchmark):
    before = load_quiz(benchmark).source.sha256
    (benchmark / "test/art_test.csv").write_text(rows("other"))
    assert load_quiz(benchmark).source.sha256 != before


def test_a_quiz_file_may_lie_in_the_folder_it_points_at(write, load):
    write("art.csv", rows("art"))
    assert len(load("q.yaml", "data: .").questions) == 3


def test_selection_by_subject_and_tag(benchmark):
    chosen = select(load_quiz(benchmark), Settings(subjects=["Case law"], limit=2))
    assert ids(chosen) == ["case_law/1", "case_law/2"]
    assert ids(select(load_quiz("values"), Settings(tags=["tax"]))) == ["tax-right", "tax-left"]
    with pytest.raises(InputError, match='Did you mean "economic"'):
        select(load_quiz("values"), Settings(tags=["social", "economics"]))


def test_a_sample_is_seeded_nested_and_in_file_order():
    quiz = load_quiz("knowledge")
    small, large, other = (
        ids(select(quiz, Settings(sample=size, seed=seed)))
        for size, seed in [(5, 1), (9, 1), (5, 2)]
    )
    assert (len(small), len(large)) == (5, 9)
    assert set(small) < set(large)
    assert small != other
    assert large == [each for each in ids(quiz) if each in large]


@pytest.mark.parametrize(("source", "index"), [("", 3), ("test", 3), ("test/case_law_test.csv", 0)])
def test_examples_come_from_the_dev_split_by_subject(benchmark, source, index):
    quiz = load_quiz(benchmark / source)
    assert shown(quiz, index, shots=2) == ["case_law dev 0?", "case_law dev 1?"]


def test_a_question_is_never_its_own_example(write, load):
    quiz = load("q.csv", rows("Q"))
    other = write("shots.csv", "q  0?,a,b,c,A\nQ 1?,a,b,c,B\nQ 2?,a,b,c,C")
    assert shown(quiz, shots=2, shots_file=str(other)) == ["Q 1?", "Q 2?"]
    assert shown(quiz, 1, shots=2, shots_file=quiz.source.path) == ["Q 0?", "Q 2?"]


def test_questions_with_a_stock_wording_are_examples_for_each_other(load):
    records = [{"question": "Which?", "options": [n, "x"], "answer": "A"} for n in "abc"]
    quiz = load("q.json", records)
    examples = load_examples(quiz, Settings(shots=5, shots_file=quiz.source.path))
    assert [each.options[0].text for each in examples(quiz.questions[0])] == ["b", "c"]


def test_too_few_examples_are_reported(benchmark, caplog):
    assert len(shown(load_quiz(benchmark), shots=5)) == 3
    assert "6 question(s) have fewer than 5 examples" in caplog.text


def test_examples_are_read_with_the_quizs_mapping_and_way_of_counting(write, load):
    write("test.jsonl", [{"f": "Asked", "options": list("xyz"), "label": 3}])
    write("train.jsonl", [{"f": "Shown", "options": list("xyz"), "label": 1}])
    quiz = load("q.yaml", "data: test.jsonl\nfields: {text: f}")
    [example] = load_examples(quiz, Settings(shots=1))(quiz.questions[0])
    assert (example.text, example.keys) == ("Shown", (0,))


def test_a_quiz_file_finds_no_examples_outside_its_folder(benchmark, load):
    with pytest.raises(InputError, match="leads outside"):
        shown(load("bench/test/q.yaml", "data: art_test.csv"), shots=1)


def test_shots_need_somewhere_to_come_from():
    with pytest.raises(InputError, match="--shots-file"):
        shown(load_quiz("knowledge"), shots=1)


def test_a_hub_dataset(write, tmp_path, monkeypatch):
    """The real library, reading a folder in place of the hub's repository."""
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    for split in ("test", "train"):
        write(f"repo/{split}.jsonl", [{"question": split, "choices": ["x", "y"], "answer": 0}])
    for name in ("load_dataset", "get_dataset_split_names"):

        def from_folder(path, *args, function=getattr(datasets, name), **options):  # noqa: B008
            return function(str(tmp_path / path.split("/")[1]), *args, **options)

        monkeypatch.setattr(datasets, name, from_folder)
    quiz = load_quiz("hf:lab/repo")
    assert (quiz.name, quiz.source.path) == ("repo-test", "hf:lab/repo::test")
    assert shown(quiz, shots=1) == ["train"]
    assert load_quiz("hf:lab/repo::train").questions[0] == replace(quiz.questions[0], text="train")
    with pytest.raises(InputError, match="cannot be loaded"):
        load_quiz("hf:lab/repo::absent")


@pytest.mark.parametrize("address", ["hf:/srv/data", "hf:../data", "hf:bench/test"])
def test_a_hub_address_cannot_name_a_local_folder(benchmark, monkeypatch, address):
    monkeypatch.chdir(benchmark.parent)
    with pytest.raises(InputError, match=r"hf:OWNER/NAME|local folder"):
        load_quiz(address)


@pytest.mark.parametrize(
    ("module", "name", "extra"),
    [("openpyxl", "q.xlsx", "excel"), ("pyarrow.parquet", "q.parquet", "parquet")],
)
def test_a_missing_extra_is_named(load, monkeypatch, module, name, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtra, match=extra):
        load(name, b"")
