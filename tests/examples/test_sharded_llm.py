"""The sharded model on a real gang, against the unsplit model of transformers."""

import contextlib
import functools
import http.client
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import torch
import yaml
from transformers import AutoModelForCausalLM, AutoTokenizer

from harness import PATIENCE_S, Muster, is_alive, kill, wait_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "sharded-llm"
MODEL = "distilbert/distilgpt2"
START_S = 5 * PATIENCE_S  # Importing PyTorch is slow on a busy machine.
PROMPTS = [
    "The lighthouse keeper",
    "A",
    "東京は",  # Its answer has characters of several tokens.
    "One, two, three, " * 40,
    "Follow Jane Doe on Twitter",  # Its answer ends before max_tokens.
]


@functools.cache
def unsplit_model():
    torch.set_num_threads(1)
    return AutoTokenizer.from_pretrained(MODEL), AutoModelForCausalLM.from_pretrained(MODEL)


@functools.cache
def expected(text, max_tokens=20):
    tokenizer, model = unsplit_model()
    prompt = tokenizer(text, return_tensors="pt")
    (tokens,) = model.generate(**prompt, max_new_tokens=max_tokens, do_sample=False)
    answer = tokenizer.decode(tokens[prompt.input_ids.shape[1] :], skip_special_tokens=True)
    return answer.rstrip("\N{REPLACEMENT CHARACTER}")  # Half a character is not sent.


@pytest.fixture(scope="module")
def muster(tmp_path_factory):
    unsplit_model()  # Fetches the weights.
    with contextlib.closing(Muster(tmp_path_factory.mktemp("llm"))) as muster:
        shutil.copytree(EXAMPLE, muster.folder, dirs_exist_ok=True)
        muster.env["GLOO_SOCKET_IFNAME"] = "lo"
        muster.start("serve.yaml", nodes=yaml.safe_load((EXAMPLE / "nodes.yaml").read_text()))
        wait_for_a_gang(muster)
        yield muster


def members(muster):
    return sorted(muster.replicas("llm", "RUNNING"), key=lambda replica: replica["rank"])


def wait_for_a_gang(muster, old=()):
    def serves():
        new = {member["pid"] for member in members(muster)} - {member["pid"] for member in old}
        return len(new) == 2

    wait_for(serves, lambda: f"a new gang: {muster.app('llm')}", START_S)


@contextlib.contextmanager
def streaming(muster, text, max_tokens):
    connection = http.client.HTTPConnection("127.0.0.1", muster.port, timeout=PATIENCE_S)
    with contextlib.closing(connection):
        body = json.dumps({"text": text, "max_tokens": max_tokens})
        connection.request("POST", "/generate", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        assert response.status == 200
        yield response


def generate(muster, text):
    with streaming(muster, text, 20) as response:
        return response.read().decode()


def assert_equals_the_unsplit_model(muster):
    with ThreadPoolExecutor(len(PROMPTS)) as pool:
        answers = list(pool.map(functools.partial(generate, muster), PROMPTS))
    assert answers == [expected(text) for text in PROMPTS]


def test_concurrent_answers_equal_the_unsplit_models(muster):
    assert_equals_the_unsplit_model(muster)


def test_each_member_holds_about_half_of_the_weights(muster):
    held = re.findall(r"holds ([\d,]+) parameters", muster.cli("logs", "llm").stdout)
    shares = [int(count.replace(",", "")) / unsplit_model()[1].num_parameters() for count in held]
    assert shares[:2] == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("prompt", [{"text": ""}, {"text": "Hello", "max_tokens": 1024}])
def test_a_prompt_that_does_not_fit_is_refused(muster, prompt):
    assert muster.request("POST", "/generate", prompt).status == 422


def test_clients_that_hang_up_leave_the_gang_in_step_and_idle(muster):
    before = members(muster)
    for _ in range(8):  # More than max_ongoing_requests.
        with streaming(muster, PROMPTS[0], 1000) as response:
            assert expected(PROMPTS[0]).startswith(response.read(1).decode())
    assert_equals_the_unsplit_model(muster)
    follower = psutil.Process(before[1]["pid"])
    wait_for(lambda: follower.cpu_percent(interval=0.2) == 0, "the follower to rest")
    assert [member["pid"] for member in members(muster)] == [member["pid"] for member in before]


@pytest.mark.parametrize("rank", [1, 0])
def test_a_killed_member_cuts_its_stream_and_the_gang_comes_back(muster, rank):
    old = members(muster)
    with streaming(muster, PROMPTS[0], 1000) as response:
        response.read(1)
        kill(old[rank]["pid"])
        with pytest.raises(http.client.IncompleteRead):
            response.read()
    wait_for_a_gang(muster, old)
    assert_equals_the_unsplit_model(muster)


def test_a_drain_moves_the_gang_and_fails_no_request(muster):
    old = members(muster)
    drained = old[1]["node"]
    muster.cli("node", "drain", drained)

    def answers_until_the_old_gang_is_gone():
        assert generate(muster, PROMPTS[0]) == expected(PROMPTS[0])
        return not any(is_alive(member["pid"]) for member in old)

    wait_for(answers_until_the_old_gang_is_gone, "the old gang to stop", START_S)
    assert [member["node"] != drained for member in members(muster)] == [True, True]
    assert_equals_the_unsplit_model(muster)
