"""The JSON Schema of the config says what the validator does."""

import contextlib
import dataclasses
import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from harness import Muster

ROOT = Path(__file__).parents[2]
SCHEMA = yaml.safe_load((ROOT / "schemas/config.yaml").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
MAX_FAULTS = 90  # The validator reports no more than a hundred.

VALUES = [None, True, "word", "a.b", "/path", "", [], ["word"], {}]
VALUES += [-2, -1, 0, 0.5, 1, 2, 2.5, 99, 101, 1025, 65536, 100001, 10**8 + 1, 10**9 + 1, 10**15]

# What a mapping needs, by a key that it has, before one more key can be tried in it.
BASES = {
    "applications": {"applications": []},
    "external_scaler_enabled": {"import_path": "model:app"},
    "num_replicas": {"name": "Model"},
    "gang_size": {"gang_size": 1},
    "packages": {"packages": []},
}

# Rules that span several keys are beyond the schema.
ACROSS_KEYS = re.compile(
    "needs both|needs an 'import_path'|is only for a command|'placement_group_bundles'"
    "|than or equal to|at most 'maxSurgePercent'"
)

# These share a definition with a place where they count, but the validator does not read them here.
UNREAD = re.compile(
    r"applications.*enable_access_log|actor_options.runtime_env.(working_dir|excludes)"
)


@dataclasses.dataclass
class Place:
    """A mapping with fixed keys, somewhere in a config."""

    keys: dict
    parent: "Place | None" = None
    key: str = ""
    in_list: bool = False

    def __str__(self):
        return f"{self.parent}.{self.key}" if self.parent else "config"

    def config_with(self, entries):
        base = next((base for key, base in BASES.items() if key in self.keys), {})
        mapping = base | entries
        if self.parent is None:
            return mapping
        return self.parent.config_with({self.key: [mapping] if self.in_list else mapping})


def facets(schema):
    """The schema, and those that it refers to or chooses among."""
    yield schema
    if "$ref" in schema:
        yield from facets(SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]])
    for choice in schema.get("anyOf", []):
        yield from facets(choice)


def places_in(schema, parent=None, key="", *, in_list=False):
    for facet in facets(schema):
        if "items" in facet:
            yield from places_in(facet["items"], parent, key, in_list=True)
        if "properties" in facet:
            yield (place := Place(facet["properties"], parent, key, in_list))
            for inner, its_schema in place.keys.items():
                yield from places_in(its_schema, place, inner)


def named_values(schema):
    for facet in facets(schema):
        yield from facet.get("enum", []) + facet.get("examples", [])
        yield from (
            facet[key] for key in ("const", "default", "minimum", "maximum") if key in facet
        )


def is_lenient(value, schemas_fault):
    """Muster also reads 0 and 1 as booleans, and any scalar as text."""
    if schemas_fault.context:
        return any(
            fault.instance is value and is_lenient(value, fault) for fault in schemas_fault.context
        )
    wanted = schemas_fault.validator_value if schemas_fault.validator == "type" else []
    is_scalar = isinstance(value, bool | int | float)
    return is_scalar and ("string" in wanted or ("boolean" in wanted and value in (0, 1)))


PLACES = list(places_in(SCHEMA))


@pytest.fixture(scope="module")
def faults_of(tmp_path_factory):
    """Gives the validator's messages. One more bad key keeps every config from being deployed."""

    def ask(config):
        text = json.dumps({"never": 1} | config)
        reply = muster.api("POST", "/api/muster/v1/deploy", {"config": text})
        assert reply.status == 400, reply.text
        return [line for line in reply.text.splitlines() if "unknown key 'never'" not in line]

    with contextlib.closing(Muster(tmp_path_factory.mktemp("schema"))) as muster:
        muster.start()
        yield ask


def test_the_command_prints_a_valid_schema(muster):
    assert json.loads(muster.cli("schema", "config").stdout) == SCHEMA
    Draft202012Validator.check_schema(SCHEMA)


def test_each_mapping_has_exactly_the_validators_keys(faults_of):
    sources = "".join(path.read_text() for path in (ROOT / "src/spec").iterdir())
    words = sorted(set(re.findall(r'"([a-z]\w+)"', sources)))
    for place in PLACES:
        known = set(words)
        for start in range(0, len(words), MAX_FAULTS):
            tried = dict.fromkeys(words[start : start + MAX_FAULTS], "word")
            report = "\n".join(faults_of(place.config_with(tried)))
            known -= set(re.findall(r"unknown key '(\w+)'", report))
            known -= set(re.findall(r"'(\w+)' belongs ", report))
        assert known == set(place.keys), place


def test_each_key_takes_the_same_values(faults_of):
    disagreements = []
    for place in PLACES:
        for key, schema in place.keys.items():
            if UNREAD.search(f"{place}.{key}"):
                continue
            for value in [*VALUES, *named_values(schema)]:
                config = place.config_with({key: value})
                faults = faults_of(config)
                ours = list(VALIDATOR.iter_errors(config))
                too_wide = not ours and not all(map(ACROSS_KEYS.search, faults))
                too_narrow = not faults and not all(is_lenient(value, fault) for fault in ours)
                if too_wide or too_narrow:
                    disagreements.append(f"{place}.{key} = {value!r}: {faults or ours[0].message}")
    assert not disagreements, "\n".join(disagreements)


def test_the_configs_of_the_examples_and_the_docs_are_valid():
    texts = [path.read_text() for path in ROOT.glob("examples/**/*.yaml")]
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        texts += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    documents = [document for text in texts for document in yaml.safe_load_all(text)]
    configs = [each for each in documents if isinstance(each, dict) and "applications" in each]
    assert len(configs) >= 10
    for config in configs:
        VALIDATOR.validate(config)
