import re
import shlex
from pathlib import Path

from experiment.engine.creation import create_study
from experiment.storage.study import Study
from tests.studies import bundled, write_protocol

ROOT = Path(__file__).parents[1]
POINTING = bundled("pointing")
SHORT_POINTING = POINTING | {
    "factors": {"pull": POINTING["factors"]["pull"]},
    "task": POINTING["task"] | {"targets": 5},
    "block": {"repetitions": 1},
    "training": {"block": {"repetitions": 0}},
}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_commands_of_the_tutorial_make_what_it_says(tmp_path, munin, monkeypatch):
    """tests/console/test_first_study.py follows its clicks."""
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    (tmp_path / "hairpin.toml").write_text(*blocks(page, "toml"), encoding="utf-8")
    create_study(tmp_path / "pointing", write_protocol(tmp_path / "clicked.toml", SHORT_POINTING))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # workers take longer to start than so few people do
    for line in "".join(blocks(page, "sh")).splitlines():
        munin(*shlex.split(line)[1:])
    for file in re.findall(r"`((?:hairpin|rehearsal|power)/[\w.-]+)`", page):
        assert Path(file).is_file()
    assert "The power for 16 people" in Path("plan.md").read_text(encoding="utf-8")
    assert "Guidance makes people faster" in Path("rehearsal/report.html").read_text(encoding="utf-8")
    assert re.search(r"H1.*\d+ participants", Path("power/sample-size.txt").read_text(encoding="utf-8"))
    assert Study("hairpin").next_number() == 1


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*ROOT.glob("*.md"), ROOT / "data" / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            file = page.parent / target if target else page
            assert file.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], page


def test_the_index_lists_every_page():
    index = (ROOT / "docs" / "README.md").read_text(encoding="utf-8")
    pages = {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}
    assert {name for name in pages if f"]({name})" not in index} == set()
