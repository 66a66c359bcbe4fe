"""The examples in the README and the docs run as written, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

from PIL import Image

from scmfa import Config

ROOT = Path(__file__).parents[2]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("scmfa ")]


def test_the_demo_and_then_the_readme(cli, monkeypatch):
    shown = cli("demo").out.splitlines()
    assert "synthetic" in shown[0] and Path(shown[-1].removeprefix("Open ")).is_file()
    monkeypatch.chdir("scmfa-demo")
    monkeypatch.setenv("SCMFA_WORKSPACE", "workspace")
    assert len([cli(*command) for command in commands("README.md")]) >= 4


def test_the_demo_leaves_a_folder_of_other_files_alone(cli):
    Path("mine/paintings").mkdir(parents=True)
    assert "holds other files" in cli("demo", "mine", code=2).err


def test_the_walk_through_and_then_the_python_page(cli, paintings):
    shutil.copytree(paintings.parent, "paintings")
    for command in commands("docs/walkthrough.md"):
        cli(*command)
    assert all(Path(made).exists() for made in ("why", "similar.jpg", "scmfa-workspace/report/index.html"))
    with Path("paintings/paintings.csv").open("a", encoding="utf-8") as table:
        table.write("images/unlabelled.jpg,,,,train\n")
    Image.effect_mandelbrot((200, 150), (-2, -1, 1, 1), 50).save("paintings/images/unlabelled.jpg")
    names = {}
    exec("".join(examples("docs/python.md", "python")), names)
    assert names["answer"]["held_out"] and names["search"].best_score_ > 0.6
    assert len(names["labelled"]) == len(names["collection"]) - 1


def test_the_config_examples_load(tmp_path):
    for text in examples("docs/config.md", "toml"):
        (tmp_path / "example.toml").write_text(text)
        assert len(Config.load(tmp_path / "example.toml").blocks) == len(Config.preset().blocks) + 1


def test_links_lead_to_files():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("results/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert links and not [(page.name, link) for page, link in links if not (page.parent / link).exists()]
