"""What a terminal and a shell get from the commands."""

import json
import re
import shlex
import unicodedata
from pathlib import Path

import pytest
import yaml

from harness import MUSTER, wait_for

# A title, a cleared screen, a colour, the same by C1 controls, and right-to-left overrides.
HOSTILE = "a\x1b]0;title\x07b\x1b[2J\x1b[31mc\x9b2J\x85\x9dd\u202ee\u2067f"
# A name may hold no controls, but all else.
ODD_NAME = "<b>'é\""

APP = f"""
import os
from muster import serve

@serve.deployment(name={ODD_NAME!r}, max_constructor_retry_count=1)
class Model:
    def __init__(self):
        os.write(1, b"raw \\x9b2J \\xff\\xe2\\x80\\n")
        print({HOSTILE!r})
        raise ValueError({HOSTILE!r})

app = Model.bind()
"""

READING_COMMANDS = [
    "status",
    "config",
    "history",
    "logs",
    "events",
    "explain",
    "tasks",
    "node list",
    "check hostile.yaml",
    "plan deployed.yaml --restart",
    "plan --drain main",
    "schema config",
    "schema api",
    "version",
]


@pytest.fixture(scope="module")
def service(shared_muster):
    muster = shared_muster
    muster.write("model.py", APP)
    muster.start()
    app = {"import_path": "model:app", "runtime_env": {"env_vars": {"WORD": HOSTILE}}}
    muster.write("hostile.yaml", {"applications": [app], HOSTILE: 1})
    muster.cli("node", "add", "spare", "--resources", json.dumps({ODD_NAME: 1}))
    names = {"chat bot": "/", "chess": "/chess", ODD_NAME: "/x"}
    apps = [app | {"name": name, "route_prefix": prefix} for name, prefix in names.items()]
    muster.failed_deploy = muster.deploy(*apps, check=False)
    for name in names:
        muster.wait_for_status("DEPLOY_FAILED", name)
    return muster


def controls_in(text):
    """The harness has decoded it strictly, so it is valid UTF-8."""
    return {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} - {"\n", "\t"}


@pytest.mark.parametrize("command", READING_COMMANDS)
def test_no_reading_command_lets_a_control_through(service, command):
    as_text = service.cli(*command.split(), check=False)
    as_json = service.cli(*command.split(), "--json", check=False)

    assert as_text.stdout
    assert isinstance(json.loads(as_json.stdout), dict)
    assert not controls_in(as_text.stdout + as_text.stderr + as_json.stdout + as_json.stderr)


def test_controls_are_spelled_out_and_json_and_yaml_keep_them(service):
    wait_for(lambda: "ValueError" in service.output(), "muster run to print the failure")
    spelled = r"a\x1b]0;title\x07b\x1b[2Jc\x9b2J\x85\x9dd\u202ee\u2067f"
    for text in (service.output(), service.failed_deploy.stderr, service.cli("logs").stdout):
        assert spelled in text
        assert not controls_in(text)
    lines = json.loads(service.cli("logs", "--json").stdout)["lines"]
    assert HOSTILE in [line["text"] for line in lines]
    config = yaml.safe_load(service.cli("config").stdout)
    assert config["applications"][0]["runtime_env"]["env_vars"] == {"WORD": HOSTILE}


def test_a_name_with_a_control_is_refused(service):
    refusal = service.deploy({"name": HOSTILE[-4:], "import_path": "model:app"}, check=False)
    assert "no control characters" in refusal.stderr
    assert not controls_in(refusal.stderr)


def test_every_option_in_an_example_is_in_its_commands_help(muster):
    def check(command):
        text = muster.cli(*command, "--help").stdout
        usage, examples = text.split("Examples:")
        inner = re.findall(r"^  ([a-z-]+) ", usage.partition("Subcommands:")[2], re.MULTILINE)
        for name in inner:
            check([*command, name])
        for line in [] if inner else examples.strip().splitlines():
            assert " ".join(["muster", *command]) in line
            assert all(option in usage for option in re.findall(r"--[a-z-]+", line)), line
        return inner

    assert {"run", "logs", "completion"} <= set(check([]))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sttus", "`muster` has no command 'sttus'; did you mean 'status'?"),
        ("node lst", "`muster node` has no command 'lst'; did you mean 'list'?"),
        ("node", "undrain"),
    ],
)
def test_a_wrong_or_missing_command_leads_to_the_right_one(muster, line, words):
    result = muster.cli(*line.split(), check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


def test_the_manual_names_every_command(muster):
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()

    def names_under(*command):
        listed = muster.cli(*command, "--help").stdout.partition("Subcommands:")[2]
        for name in re.findall(r"^  ([a-z-]+) ", listed.partition("\n\n")[0], re.MULTILINE):
            yield " ".join([*command, name])
            yield from names_under(*command, name)

    names = list(names_under())
    assert "node drain" in names
    assert [name for name in names if not re.search(rf"(`|muster ){name}\b", manual)] == []


def completions(muster, line):
    script = f"""
        PATH={Path(MUSTER).parent}:$PATH
        source <(muster completion bash)
        compopt() {{ echo "$2"; }}
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
        $(complete -p muster | cut -d' ' -f3)
        for word in "${{COMPREPLY[@]}}"; do echo "$word"; done
    """
    return muster.run("bash", "-c", script).stdout.splitlines()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("muster ro", ["rollback"]),
        ("muster node un", ["undrain"]),
        ("muster logs --r", ["--rank", "--replica", "--request-id"]),
        ("muster logs -n 3 ", [r"\<b\>\'é\"", "chat\\ bot", "chess"]),
        ("muster deploy a.yaml --only=che", ["chess"]),
        ("muster node drain m", ["main"]),
        ("muster explain ch", ["chat\\ bot", "chess"]),
        ("muster explain m", ["main"]),
        ("muster deploy ", ["default"]),
        ("muster run --state-dir ", ["dirnames"]),
        ("muster completion ", ["bash", "fish", "zsh"]),
    ],
)
def test_bash_completes_commands_options_and_live_names(service, line, expected):
    assert completions(service, line) == expected


def test_completion_takes_the_address_from_the_line_and_is_silent_with_no_muster(muster, service):
    muster.env["MUSTER_TOKEN"] = service.token
    assert completions(muster, "muster delete che") == []
    assert completions(muster, f"muster delete -a {service.env['MUSTER_ADDRESS']} che") == ["chess"]
