import pytest

from questionnaires.errors import QuestionnaireError
from questionnaires.library import BUNDLED, bundled_names, load
from questionnaires.schema import Questionnaire

HEAD = 'name = "own"\ntitle = "Één"\n'
LIKERT = '[[items]]\nkind = "likert"\ntext = "Fine?"\n'


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_form_survives_being_stored_with_a_session(name, tmp_path):
    form = load(name, tmp_path)
    assert form.name == name
    assert Questionnaire.model_validate(form.model_dump(mode="json")) == form


def test_sharing_video_and_the_intake_may_be_refused(tmp_path):
    assert [item.key for item in load("consent", tmp_path).items if not item.must_agree] == ["public_sharing", "video"]
    assert [item.key for item in load("intake", tmp_path).items if item.optional] == [
        "gender",
        "age",
        "handedness",
        "experience",
    ]


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    text = (BUNDLED / "nasa_tlx.toml").read_text(encoding="utf-8")
    (tmp_path / "my form.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load("my form.toml", tmp_path) == load("nasa_tlx", tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + LIKERT + "mirorred = true", "items.1.mirorred: there is no such setting"),
        (HEAD + LIKERT + LIKERT + "maximum = 7", "items.2: 'maximum' does not apply to a likert item"),
        (HEAD + '[[items]]\nkind = "bipolar"\nleft = "Good"', "needs 'left' and 'right'"),
        (HEAD + '[[items]]\nkind = "choice"\ntext = "?"\noptions = ["a", "a"]', "all different"),
        (HEAD + '[[items]]\nkind = "slider"\ntext = "?"\nminimum = 100', "'maximum' must lie"),
        (HEAD + 'subscales.total = [1]\n[[items]]\nkind = "text"\ntext = "?"', "whose kind has no score"),
        (HEAD + "subscales.total = [1, 2]\n" + LIKERT, "names item 2; items run from 1 to 1"),
        (HEAD + "subscales.Total = [1]\n" + LIKERT, "Total: use lower-case"),
        (HEAD + (LIKERT + 'key = "a"\n') * 2, "2 items have the key 'a'"),
        (HEAD + LIKERT * 201, "at most 200"),
        ("format_version = 2\nnovelty = 1\n" + HEAD + LIKERT, "format version 2"),
        (HEAD + "items = [", "not valid TOML"),
        ("a = " + "[" * 5000, "too deeply"),
        ("#" * 1_100_000, "too large"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_faulty_file_is_refused_with_place_and_cause(tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text, encoding="utf-8")
    with pytest.raises(QuestionnaireError, match=r"own\.toml") as error:
        load("own.toml", tmp_path)
    assert cause in str(error.value)


def test_an_unknown_name_lists_the_bundled_ones(tmp_path):
    with pytest.raises(QuestionnaireError, match="nasa_tlx, van_der_laan"):
        load("tlx", tmp_path)


def test_the_manuals_example_loads(tmp_path):
    page = (BUNDLED.parents[1] / "docs" / "questionnaires.md").read_text(encoding="utf-8")
    (tmp_path / "comfort.toml").write_text(
        page.partition("## Your own")[2].split("```")[1].removeprefix("toml"), encoding="utf-8"
    )
    assert load("comfort.toml", tmp_path).subscales == {"comfort": (1, 2)}
