"""/metrics and /health."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from letters import HAM, SPAM, train
from prometheus_client.parser import text_string_to_metric_families
from redis_servers import RedisServer
from server.harness import TOKENS, request
from server.packets import delivery
from support import eventually


def scrape(daemon):
    families = text_string_to_metric_families(daemon.http("/metrics").body.decode())
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


@pytest.mark.slow
def test_metrics_are_summed_over_workers_and_name_nobody(start):
    daemon = start(settings=f"[serve]\nworkers = 3\n{TOKENS}")
    with ThreadPoolExecutor(8) as clients:
        list(clients.map(lambda _: daemon.http("/v1/classify?user=zelda", SPAM), range(60)))
    daemon.send(request("CHECK", HAM, "User: zelda"))
    daemon.send(b"nonsense\r\n")
    daemon.http("/checkv2", SPAM)
    daemon.http("/zelda")
    daemon.http("/v1/learn?label=ham", HAM, password="site-0123456789abcdef")
    daemon.milter(delivery(SPAM))
    for _ in range(5):
        metrics = scrape(daemon)
        assert {name: count for name, count in metrics.items() if name[0].endswith("_total") and count} == {
            ("hamwise_requests_total", "http", "spam"): 60,
            ("hamwise_requests_total", "http", "none"): 2,
            ("hamwise_requests_total", "spamd", "ham"): 1,
            ("hamwise_requests_total", "spamd", "none"): 1,
            ("hamwise_requests_total", "rspamd", "spam"): 1,
            ("hamwise_requests_total", "milter", "spam"): 1,
            ("hamwise_errors_total", "client", "spamd"): 1,
            ("hamwise_errors_total", "client", "http"): 1,
            ("hamwise_lessons_total", "ham", "http"): 1,
        }
    assert metrics["hamwise_request_duration_seconds_count", "http"] == 62
    assert metrics["hamwise_request_duration_seconds_sum", "http"] > 0
    assert (metrics["hamwise_model_lessons", "spam"], metrics["hamwise_model_lessons", "ham"]) == (100, 101)
    assert metrics["hamwise_model_size_bytes",] > 0 and 0 <= metrics["hamwise_model_age_seconds",] < 600
    assert all(name[0].startswith("hamwise_") for name in metrics) and "zelda" not in str(metrics)


@pytest.mark.slow
def test_health_says_whether_the_model_is_usable(start, db, tmp_path):
    untrained = start(db=tmp_path / "new.db").http("/health")
    assert (untrained.status, untrained.json["status"], untrained.json["usable"]) == (503, "untrained", False)
    broken = tmp_path / "broken.db"
    broken.write_text("not a model " * 100)
    daemon = start(db=broken, settings="workers = 1")
    sick = daemon.http("/health")
    assert (sick.status, sick.json["status"]) == (503, "unavailable") and str(tmp_path) not in str(sick)
    assert daemon.http("/ping").status == 200 and daemon.http("/v1/classify", SPAM).status == 503
    metrics = scrape(daemon)
    assert metrics["hamwise_model_usable",] == 0 and metrics["hamwise_errors_total", "server", "http"] == 1
    shutil.move(db, broken)
    eventually(lambda: daemon.http("/health").status == 200)
    assert daemon.http("/health").json == {"status": "ok", "usable": True, "spam": 100, "ham": 100}


@pytest.mark.redis
def test_a_model_in_memory_stays_usable_while_its_store_is_away(start, tmp_path):
    with RedisServer(tmp_path / "redis") as redis:
        daemon = start(db=train(redis.url), settings="workers = 1")
        eventually(lambda: daemon.http("/health").json["status"] == "ok")
    health = daemon.http("/health")
    assert (health.status, health.json["status"], scrape(daemon)["hamwise_store_up",]) == (200, "degraded", 0)
