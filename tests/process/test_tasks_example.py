"""The corpus example, with the real model."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[2] / "examples" / "corpus"


def test_the_corpus_is_embedded_although_a_node_kills_every_worker(muster):
    output = muster.folder / "vectors.npy"
    run = subprocess.run(
        [
            sys.executable,
            EXAMPLE / "embed_corpus.py",
            f"--output={output}",
            f"--port={muster.port}",
        ],
        env=muster.env,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(r"[1-9]\d* workers died, and no task failed", run.stdout)
    assert "on broken" not in run.stdout
    assert "48/48" in run.stderr
    found = re.findall(r"^Search: .*\n  (\w+ \w+)", run.stdout, re.MULTILINE)
    assert found == ["Yeast feeds", "Sailors once", "A deadlock"]
    assert muster.processes() == []

    minilm = runpy.run_path(EXAMPLE / "minilm.py")
    files, texts = minilm["download"](), (EXAMPLE / "corpus.txt").read_text().splitlines()
    one_by_one = [minilm["encode"](files, [text])[0] for text in texts]
    np.testing.assert_allclose(np.load(output), one_by_one, atol=1e-5)
