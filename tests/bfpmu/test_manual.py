# SPDX-License-Identifier: GPL-2.0-only
"""The manual page, the completions and tools/README.md keep up with the program."""

import os
import re
import subprocess

import pytest

from emulator import cache

from .common import TOOLS

pytestmark = pytest.mark.once


@pytest.fixture
def commands(bfpmu):
    """From --help: for each command, its options' letters and texts by their names."""
    found = {}
    for command in re.findall(r"^  (\w+) ", bfpmu("--help").stdout, re.M):
        options = re.findall(r"^ +(?:(-.), )?(--[a-z-]+) (?:\S+ )* *(.*)",
                             bfpmu(command, "--help").stdout, re.M)
        found[command] = {name: (letter, text) for letter, name, text in options}
    assert {"stat", "record", "report", "mark"} <= set(found) and "--repeat" in found["stat"]
    return found


def formats(options):
    return re.split(", | or ", options["--format"][1]) if "--format" in options else []


@pytest.fixture
def complete(host_build, tmp_path):
    (tmp_path / "first run.rec").touch()

    def run(line):
        # As bash splits a line.
        words = [*line.replace("=", " = ").split(), *["''"] * line.endswith(" ")]
        script = f"""
            . /usr/share/bash-completion/bash_completion; . {TOOLS}/completion.bash
            compopt() {{ :; }}  # it works only at a prompt
            COMP_WORDS=({' '.join(words)}) COMP_CWORD={len(words) - 1}
            COMP_LINE='{line}' COMP_POINT={len(line)}
            _bfpmu bfpmu; printf '%s\\n' "${{COMPREPLY[@]}}" """
        env = {"PATH": f"{host_build}:{os.defpath}"}
        output = subprocess.check_output(["bash", "-c", script], env=env, cwd=tmp_path, text=True,
                                         timeout=120)
        return set(output.splitlines()) - {""}
    return run


def section(name):
    page = cache.run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=2000n", TOOLS / "bfpmu.1")
    return re.search(rf"^{name}\n(.*?)^\S", page, re.M | re.S)[1]


def test_the_manual_page_has_every_command(commands):
    assert re.findall(r"bfpmu (\w+)", section("SYNOPSIS")) == list(commands)
    assert re.findall(r"^ {7}([a-z]+)", section("COMMANDS"), re.M) == list(commands)


def test_the_manual_page_says_which_commands_take_each_option(commands):
    entries = re.findall(r"^ {7}(?:(-.), )?(--[a-z-]+)(.*?)\(([a-z, ]+)\)\.\n(?:\n|\Z)",
                         section("OPTIONS"), re.M | re.S)
    assert {(command, name, letter) for letter, name, _, users in entries
            for command in (commands if users == "all" else users.split(", "))} == {
        (command, name, letter) for command, options in commands.items()
        for name, (letter, _) in options.items()}
    for command, options in commands.items():
        text = "".join(text for _, name, text, users in entries
                       if name == "--format" and command in users)
        assert set(formats(options)) <= set(re.findall(r"\w+", text))


def test_completion_offers_all_that_help_does(commands, complete):
    assert complete("bfpmu ") == {*commands, "--help", "--version"}
    for command, options in commands.items():
        assert complete(f"bfpmu {command} --") == set(options)
        if formats(options):
            assert complete(f"bfpmu {command} --format ") == set(formats(options))


@pytest.mark.parametrize("line, expected", [
    ("bfpmu report fi", {"first run.rec"}),
    ("bfpmu report base.rec fi", {"first run.rec"}),
    ("bfpmu report --format=h", {"html"}),
    ("bfpmu record -o fi", {"first run.rec"}),
    ("bfpmu record -r ", set()),
    ("bfpmu record --dram-peak ", set()),
    ("bfpmu record -M dram_ut", {"dram_utilization"}),
    ("bfpmu record -r 3 -- bfpm", {"bfpmu"}),
    ("bfpmu record -e llt/event=1/ --forc", {"--force"}),
    ("bfpmu stat --repeat=3 --per-unit bfpm", {"bfpmu"}),
    ("bfpmu record -L qd 1,2 --forc", {"--force"}),
    ("bfpmu discover -w 1 bfpm", {"bfpmu"}),
    ("bfpmu mark ", {"begin", "end", "work"}),
    ("bfpmu mark begin ", set()),
])
def test_completion_knows_the_arguments(complete, line, expected):
    assert complete(line) == expected


def test_the_readme_names_every_folder():
    named = set(re.findall(r"`([^`]+)/`", (TOOLS / "README.md").read_text()))
    assert {str(path.parent.relative_to(TOOLS)) for path in TOOLS.glob("*/**/*.[ch]")} <= named


def test_the_links_of_the_manual_lead_somewhere():
    root = cache.CHECKOUT
    links = [(page, link) for page in [*root.glob("*.md"), *root.glob("t*/*.md"),
                                       *root.glob("docs/**/*.md")]
             for link in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text())]
    assert len(links) > 100
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), (page, link)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall("^#+ (.*)", target.read_text(), re.M)], (page, link)
