"""The demo's model in a plain loop: plain_batches.py TEXT BATCH_SIZE, beside embedder.py.

Prints the text's embedding. Then, for each number of seconds that it reads, prints how many
embeddings it finished in that time.
"""

import sys
import time

from embedder import Args, Embedder

texts = [sys.argv[1]] * int(sys.argv[2])
model = Embedder.func_or_class(Args().max_tokens)
print(model.encode(texts)[0].tolist(), flush=True)

for seconds in sys.stdin:
    finished, end = 0, time.monotonic() + float(seconds)
    while True:
        vectors = model.encode(texts)
        if time.monotonic() > end:  # Nor does wrk count the batch that the end cuts.
            break
        finished += len(vectors)
    print(finished, flush=True)
