"""Batching and multiplexing. The waits are long, so only a full batch runs."""

from ray import serve
from starlette.responses import StreamingResponse
from suite import case, outcome, together

LONG_S = 600


@serve.deployment(max_ongoing_requests=16)
class Embedder:
    @serve.batch(max_batch_size=4, batch_wait_timeout_s=LONG_S)
    async def __call__(self, requests):
        texts = [request.query_params["text"] for request in requests]
        if "poison" in texts:
            raise ValueError("cannot embed that")
        return [{"length": len(text), "batch": len(texts)} for text in texts]


@case(Embedder.bind())
def batched_requests(client):
    def embed(text):
        return client.get(f"?text={text}")

    return {
        "full batch": together(embed, ["a", "bb", "ccc", "dddd"]),
        "one fails all": together(embed, ["a", "b", "c", "poison"]),
    }


@serve.deployment(user_config={"size": 2})
class Scorer:
    def reconfigure(self, config):
        self.score.set_max_batch_size(config["size"])
        self.score.set_batch_wait_timeout_s(LONG_S)

    @serve.batch(max_batch_size=100, batch_wait_timeout_s=0)
    async def score(self, queries, weight):
        return [[query * w, len(queries)] for query, w in zip(queries, weight, strict=True)]

    @serve.batch(batch_wait_timeout_s=0)
    async def too_few(self, queries):
        return []


@case(Scorer.bind())
def tuned_batches(client):
    calls = [client.handle.score.remote(number, weight=10) for number in (1, 2)]
    return {
        "sized by user_config": [call.result() for call in calls],
        "wrong length": outcome(client.handle.too_few.remote(1).result),
    }


@serve.deployment
class TokenBudget:
    @serve.batch(
        max_batch_size=6,
        batch_wait_timeout_s=LONG_S,
        max_concurrent_batches=2,
        batch_size_fn=lambda texts: sum(map(len, texts)),
    )
    async def __call__(self, texts):
        return [sorted(texts)] * len(texts)


@case(TokenBudget.bind())
def batches_by_cost(client):
    calls = [client.handle.remote(text) for text in ("ab", "cdef")]
    return {
        "fills the budget": [call.result() for call in calls],
        "alone too large": outcome(client.handle.remote("abcdefg").result),
    }


@serve.deployment
class BatchedDecoder:
    @serve.batch(max_batch_size=2, batch_wait_timeout_s=LONG_S)
    async def decode(self, words):
        for step in range(max(map(len, words))):
            yield [word[step] if step < len(word) else StopIteration for word in words]

    async def __call__(self, request):
        return StreamingResponse(self.decode(request.query_params["word"]), media_type="text/plain")


@case(BatchedDecoder.bind())
def batched_streams(client):
    return {"streams": together(lambda word: client.get(f"?word={word}"), ["hi", "hello"])}


@serve.deployment
class Adapters:
    def __init__(self):
        self.loads = []

    @serve.multiplexed(max_num_models_per_replica=2)
    async def load(self, model_id: str):
        if model_id == "corrupt":
            raise FileNotFoundError(model_id)
        self.loads.append(model_id)
        return model_id.upper()

    async def __call__(self, request=None):
        return [await self.load(serve.get_multiplexed_model_id()), "".join(self.loads)]


def with_model(client, model):
    return client.get(headers={"serve_multiplexed_model_id": model})


@case(Adapters.bind())
def model_cache(client):
    return {
        "least recently used goes": [with_model(client, model) for model in "abacab"],
        "load fails": with_model(client, "corrupt"),
        "no model": client.get(),
        "no model, by handle": outcome(client.handle.remote().result),
    }


@serve.deployment
class Tenants:
    def __init__(self, models):
        self.models = models

    async def __call__(self, request):
        tenant = self.models.options(multiplexed_model_id=request.query_params["tenant"])
        return await tenant.remote()


@case(Tenants.bind(Adapters.bind()))
def model_for_each_tenant(client):
    return {"tenants": [client.get(f"?tenant={tenant}") for tenant in "xyx"]}


@serve.deployment(max_ongoing_requests=16)
class BatchedAdapters:
    @serve.multiplexed
    async def load(self, model_id: str):
        return f"model {model_id}"

    @serve.batch(max_batch_size=4, batch_wait_timeout_s=0.2)
    async def __call__(self, requests):
        return [await self.load(serve.get_multiplexed_model_id())] * len(requests)


@case(BatchedAdapters.bind())
def batches_by_model(client):
    return {"interleaved": together(lambda model: with_model(client, model), "abababab")}
