"""/healthz, /readyz and /metrics."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import prometheus_client as prometheus
from django.db import Error as DatabaseError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from placements.counting import COUNTERS
from placements.models import Placement
from ratings.jobs.models import Status
from ratings.models import Upload
from recommender.models import Publication, TrainingRun
from recommender.serving.snapshot import current_snapshot
from recsite.api.access import KeyAuthentication
from recsite.middleware import Handler

logger = logging.getLogger(__name__)

METHODS = {"GET", "HEAD", "POST", "PATCH", "DELETE"}
REQUESTS = prometheus.Counter(
    "recsite_requests", "Requests answered", ["route", "method", "status"]
)
LATENCY = prometheus.Histogram(
    "recsite_request_seconds",
    "Time to answer",
    ["route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5),
)


def healthz(request: HttpRequest) -> JsonResponse:
    """The process is alive. Nothing else is checked, so an outage elsewhere causes no restart."""
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> JsonResponse:
    """The database answers and the model is loaded. Serving needs neither Redis nor a model."""
    try:
        return JsonResponse({"status": "ok", "model": current_snapshot().number})
    except DatabaseError as error:
        logger.warning("Not ready: %s", error)
        return JsonResponse({"status": "the database is unreachable or not migrated"}, status=503)


class Metrics(APIView):
    authentication_classes = [KeyAuthentication]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # whatever is accepted

    def get(self, request: Request) -> HttpResponse:
        registry = prometheus.CollectorRegistry()
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            MultiProcessCollector(registry)
        else:
            registry.register(REQUESTS)
            registry.register(LATENCY)
        registry.register(SiteCollector())
        return HttpResponse(prometheus.generate_latest(registry), prometheus.CONTENT_TYPE_LATEST)


class SiteCollector(Collector):
    """Of models, jobs and placements, read from the database so that any process has them."""

    def collect(self) -> Iterator[Metric]:
        model = Publication.load().active
        if model and model.finished_at:
            age = (timezone.now() - model.finished_at).total_seconds()
            yield GaugeMetricFamily("recsite_model_age_seconds", "Of the active model", age)
            yield GaugeMetricFamily("recsite_model_version", "The active model's number", model.pk)
        jobs = GaugeMetricFamily("recsite_jobs", "Kept jobs, by outcome", labels=["kind", "status"])
        for kind, rows in (("training", TrainingRun.objects), ("import", Upload.objects)):
            counts = dict(rows.order_by().values_list("status").annotate(Count("pk")))
            for status in Status.values:
                jobs.add_metric([kind, status], counts.get(status, 0))
        yield jobs
        counters = dict(Placement.objects.values_list("name", "counters"))
        for name in COUNTERS:
            family = CounterMetricFamily(
                f"recsite_placement_{name}", "As last counted", labels=["placement"]
            )
            for placement, values in counters.items():
                family.add_metric([placement], values[name]["rises"] if values else 0)
            yield family


PROBES: dict[str, Callable[..., HttpResponse]] = {
    "/healthz": healthz,
    "/readyz": readyz,
    "/metrics": Metrics.as_view(),
}


def monitor(get_response: Handler) -> Handler:
    """Count and time requests. Probes are answered here, before HTTPS and host are checked."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if probe := PROBES.get(request.path_info):
            response = probe(request)
            return response.render() if isinstance(response, Response) else response
        started = time.perf_counter()
        response = get_response(request)
        route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
        method = request.method if request.method in METHODS else "other"
        LATENCY.labels(route).observe(time.perf_counter() - started)
        REQUESTS.labels(route, method, response.status_code).inc()
        return response

    return middleware
