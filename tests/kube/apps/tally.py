"""Counts its requests in a metric of its own."""

from muster import serve
from muster.serve import metrics

greetings = metrics.Counter("greetings", "Requests that were greeted.")


@serve.deployment
def tally():
    greetings.inc()
    return "hello"


app = tally.bind()
