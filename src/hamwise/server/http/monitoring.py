"""/health and /metrics."""

import time
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from hamwise.server.http.calls import Call, json_response, response
from hamwise.server.http.wire import Response
from hamwise.server.metrics import COUNTED, LATENCY_BOUNDS, PROTOCOLS, Metrics
from hamwise.server.service import Service

_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"
_COUNTERS = {
    "verdict": ("hamwise_requests", "Requests, by the verdict that they got"),
    "fault": ("hamwise_errors", "Requests that were refused or failed, by whose fault that was"),
    "lesson": ("hamwise_lessons", "Messages learned or forgotten through this daemon"),
}


def health(call: Call) -> Response:
    health = call.service.health()
    answer: dict[str, object] = {"status": health.status, "usable": health.usable}
    if health.reason:
        answer["reason"] = health.reason
    if health.totals:
        answer.update(spam=health.totals.spam, ham=health.totals.ham)
    return json_response(answer, 200 if health.usable else 503)


def metrics(call: Call) -> Response:
    registry = CollectorRegistry()
    registry.register(_Collector(call.service))
    return response(generate_latest(registry), _EXPOSITION)


class _Collector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        yield from _counters(self._service.metrics)
        yield _latency(self._service.metrics)
        yield from _model(self._service)


def _counters(metrics: Metrics) -> Iterator[Metric]:
    for kind, (name, meaning) in _COUNTERS.items():
        counter = CounterMetricFamily(name, meaning, labels=["protocol", kind])
        for protocol in PROTOCOLS:
            for value in COUNTED[kind]:
                counter.add_metric([protocol, str(value)], metrics.total(protocol, kind, value))
        yield counter


def _latency(metrics: Metrics) -> Metric:
    histogram = HistogramMetricFamily("hamwise_request_duration_seconds", "Time to answer", labels=["protocol"])
    for protocol in PROTOCOLS:
        counts = accumulate(metrics.total(protocol, "latency", bound) for bound in LATENCY_BOUNDS)
        buckets = list(zip(map(floatToGoString, LATENCY_BOUNDS), counts, strict=True))
        histogram.add_metric([protocol], buckets, metrics.total(protocol, "latency", "sum"))
    return histogram


def _model(service: Service) -> Iterator[Metric]:
    health = service.health()
    yield GaugeMetricFamily("hamwise_model_usable", "Whether the model can give verdicts", health.usable)
    yield GaugeMetricFamily("hamwise_store_up", "Whether the store answers", health.totals is not None)
    if totals := health.totals:
        lessons = GaugeMetricFamily("hamwise_model_lessons", "Lessons in the shared model", labels=["label"])
        lessons.add_metric(["spam"], totals.spam)
        lessons.add_metric(["ham"], totals.ham)
        yield lessons
        yield GaugeMetricFamily("hamwise_model_size_bytes", "The shared model's size in the store", totals.size)
        if totals.latest:
            age = max(time.time() - totals.latest, 0)
            yield GaugeMetricFamily("hamwise_model_age_seconds", "Time since the shared model's last lesson", age)
