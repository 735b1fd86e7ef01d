"""The host's import job: finding an application, and saying what is wrong if it cannot."""

import json

import pytest

from python_host import Host, code

MAIN = """
    from __future__ import annotations
    from muster import serve

    @serve.deployment
    class Model:
        def reconfigure(self, config): ...

    app = Model.bind()
    composed = Model.bind({"parts": [app]})
    number = 3

    def build(args: dict):
        return Model.options(name=args["name"], num_replicas=2).bind()

    def forgets_to_bind(args):
        return Model

    def takes_nothing(): ...
"""


def run_import(folder, import_path="main:app", args=None, **files):
    with Host(folder, **({"main": MAIN} | files)) as host:
        answer = host.ask("import", code=code(import_path, args))
        assert host.process.wait() == (0 if answer["type"] == "described" else 1)
        return json.loads(answer["description"]) if "description" in answer else answer["error"]


@pytest.mark.parametrize("import_path", ["main:app", "main.app"])
def test_describes_a_bound_application(tmp_path, import_path):
    assert run_import(tmp_path, import_path) == {
        "deployments": [{"name": "Model", "options": {}, "reconfigurable": True, "callees": []}],
        "docs_path": None,
    }


def test_describes_each_deployment_with_what_it_calls(tmp_path):
    deployments = run_import(tmp_path, "main:composed")["deployments"]
    assert [(each["name"], each["callees"]) for each in deployments] == [
        ("Model_1", ["Model"]),
        ("Model", []),
    ]


def test_a_builder_gets_the_args(tmp_path):
    assert run_import(tmp_path, "main:build", {"name": "Built"})["deployments"] == [
        {"name": "Built", "options": {"num_replicas": 2}, "reconfigurable": True, "callees": []}
    ]


def test_a_pydantic_annotation_parses_the_args(tmp_path):
    main = """
        from __future__ import annotations
        import fastapi, pydantic
        from muster import serve

        class Args(pydantic.BaseModel):
            size: int

        @serve.deployment
        @serve.ingress(fastapi.FastAPI(docs_url="/help"))
        class Model: ...

        def build(args: Args):
            return Model.options(user_config=args.size + 1).bind()
    """
    assert run_import(tmp_path, "main:build", {"size": "2"}, main=main) == {
        "deployments": [
            {"name": "Model", "options": {"user_config": 3}, "reconfigurable": False, "callees": []}
        ],
        "docs_path": "/help",
    }


@pytest.mark.parametrize(
    ("import_path", "args", "cause"),
    [
        ("mian:app", None, "No module named 'mian' in {folder}"),
        ("main:ap", None, "has no attribute 'ap'; its applications are: app, composed"),
        ("main:Model", None, "not bound; use Model.bind()"),
        ("main:number", None, "its type is int"),
        ("main:app", {"a": 1}, "main:app is already bound"),
        ("main:forgets_to_bind", None, "what main:forgets_to_bind returned is a deployment"),
        ("main:takes_nothing", None, "exactly one parameter"),
    ],
)
def test_a_wrong_target_gets_one_line_with_the_cause(tmp_path, import_path, args, cause):
    error = run_import(tmp_path, import_path, args)
    assert cause.format(folder=tmp_path) in error
    assert "\n" not in error


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("import no_such_library", "ModuleNotFoundError: No module named 'no_such_library'"),
        ("raise SystemExit(0)", "SystemExit: 0"),
        ("raise OSError('caf\\xe9 \\udc80')", "OSError: café ?"),
        ("serve.run(None)", 'under `if __name__ == "__main__":`'),
        ("serve.deployment(num_replicas=0)", "num_replicas"),
    ],
)
def test_a_traceback_holds_only_the_users_frames(tmp_path, statement, cause):
    lines = run_import(tmp_path, main=f"from muster import serve\n{statement}\n").splitlines()
    assert [line for line in lines if line.startswith("  File")] == [
        f'  File "{tmp_path / "main.py"}", line 2, in <module>'
    ]
    assert cause in lines[-1]
