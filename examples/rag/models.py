"""The three models, which know nothing of serving."""

from collections.abc import Iterator

import torch
from transformers import (
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

torch.set_num_threads(1)  # Replicas share the machine's cores.

BATCH = {"padding": True, "truncation": True, "return_tensors": "pt"}


class Embedder:
    NAME = "sentence-transformers/all-MiniLM-L6-v2"

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(self.NAME)
        self.model = AutoModel.from_pretrained(self.NAME)

    @torch.inference_mode()
    def embed(self, texts: list[str]) -> torch.Tensor:
        """A row of length 1 for each text, so that products are cosines."""
        inputs = self.tokenizer(texts, **BATCH)
        tokens = self.model(**inputs).last_hidden_state
        return torch.nn.functional.normalize((tokens * inputs.attention_mask[..., None]).sum(1))


class CrossEncoder:
    NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(self.NAME)
        self.model = AutoModelForSequenceClassification.from_pretrained(self.NAME)

    @torch.inference_mode()
    def score(self, question: str, passages: list[str]) -> torch.Tensor:
        inputs = self.tokenizer([question] * len(passages), passages, **BATCH)
        return self.model(**inputs).logits[:, 0]


class Writer:
    NAME = "google/flan-t5-small"

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(self.NAME)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(self.NAME)

    @torch.inference_mode()
    def write(self, prompt: str, max_tokens: int) -> Iterator[str]:
        """Decodes greedily, a token a step, so a reader who leaves stops the work."""
        encoded = self.model.get_encoder()(**self.tokenizer([prompt], **BATCH))
        tokens, cache, written = [self.model.config.decoder_start_token_id], None, ""
        for _ in range(max_tokens):
            step = self.model(
                encoder_outputs=encoded,
                decoder_input_ids=torch.tensor([tokens[-1:]]),
                past_key_values=cache,
                use_cache=True,
            )
            tokens.append(int(step.logits[0, -1].argmax()))
            if tokens[-1] == self.tokenizer.eos_token_id:
                return
            cache = step.past_key_values
            text = self.tokenizer.decode(tokens, skip_special_tokens=True)
            yield text[len(written) :]
            written = text
