import re
import shlex
from pathlib import Path

from experiment.storage.study import Study
from tests.studies import rows_of

ROOT = Path(__file__).parents[1]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_tutorial_leads_from_an_empty_folder_to_a_report(tmp_path, munin):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    (tmp_path / "hairpin.toml").write_text(*blocks(page, "toml"), encoding="utf-8")
    for line in "".join(blocks(page, "sh")).splitlines():
        munin(*shlex.split(line)[1:], cwd=tmp_path)
    for file in re.findall(r"`((?:hairpin|rehearsal|trial-report)/[\w.-]+)`", page):
        assert (tmp_path / file).is_file()
    assert len(rows_of(tmp_path / "trial-tables" / "trials.csv")) == 4 * 12
    assert "Guidance makes people faster" in (tmp_path / "trial-report" / "report.html").read_text(encoding="utf-8")
    assert Study(tmp_path / "hairpin").next_number() == 1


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
