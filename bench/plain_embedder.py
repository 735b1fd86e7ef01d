"""Loads the demo's model and embeds its argument, with no server, web framework or Muster."""

import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

ids = np.array([tokenizer.encode(sys.argv[1], padding=None).ids])
inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
vector = session.run(["last_hidden_state"], inputs)[0][0].mean(axis=0)
print((vector / np.linalg.norm(vector)).tolist(), flush=True)
