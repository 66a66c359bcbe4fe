"""The examples in the README and the docs run as written, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from typer.main import get_command

from scmfa import Config
from scmfa.cli.main import app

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


def test_the_researchers_page(cli, paintings):
    shutil.copytree(paintings.parent, "paintings")
    page, table = "docs/research.md", Path("paintings/paintings.csv")
    Path("ablation.toml").write_text(examples(page, "toml")[0])
    for command in commands(page)[2:]:  # the first two need Painting-91
        cli(*(table if word == "DATA" else word for word in command))
    assert Path("vectors.npz").is_file()
    (row,) = (line.split() for line in "".join(examples(page, "sh")).splitlines() if line.startswith("python "))
    command = [sys.executable, ROOT / row[1], table, *row[3:]]
    printed = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    artist, style = map(float, re.findall(r"([\d.]+)%", printed))
    assert "| SIFT-FV | SCMFA |" in printed and min(artist, style) > 50


def test_the_python_page(cli, paintings):
    shutil.copytree(paintings.parent, "paintings")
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


def test_every_option_of_the_commands_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    parameters = [parameter for command in get_command(app).commands.values() for parameter in command.params]
    options = [each.opts + each.secondary_opts for each in parameters if each.opts[0].startswith("--")]
    assert options and not [names for names in options if not any(name in manual for name in names)]


def test_links_lead_to_files_and_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("results/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert not broken
