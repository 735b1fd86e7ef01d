"""What tests/ray does not compare with Ray."""

import pickle

import pytest

from muster.serve import _metric_store, metrics


def test_a_pickled_metric_and_one_of_the_same_name_share_their_values():
    counter = metrics.Counter("shared", tag_keys=("a",)).set_default_tags({"a": "x"})
    counter.inc()
    pickle.loads(pickle.dumps(counter)).inc(2)
    metrics.Counter("shared", tag_keys=("a",)).inc(4, {"a": "x"})
    assert b'ray_shared_total{a="x"} 7.0' in _metric_store.as_prometheus_text()


def test_a_name_that_prometheus_cannot_hold_is_discarded_with_a_warning():
    with pytest.warns(UserWarning, match="discarded"):
        gauge = metrics.Gauge("queue depth")
    gauge.set(1)
    assert b"depth" not in _metric_store.as_prometheus_text()


def test_the_number_of_series_is_bounded(monkeypatch, caplog):
    monkeypatch.setattr(_metric_store, "MAX_SERIES", len(_metric_store._series) + 2)
    gauge = metrics.Gauge("by_user", tag_keys=("user",))
    for value, user in enumerate("abcda"):
        gauge.set(value, {"user": user})
    text = _metric_store.as_prometheus_text().decode()
    series = [line for line in text.splitlines() if line.startswith("ray_by_user")]
    assert series == ['ray_by_user{user="a"} 4.0', 'ray_by_user{user="b"} 1.0']
    assert caplog.text.count("New sets are dropped") == 1
