"""The ACL in the manual is enough, and a smaller one changes nothing."""

import re

import pytest
import redis
from letters import HAM, NEWSLETTER, SPAM, office_letter, train
from redis_servers import KINDS, RedisServer, cluster
from support import ROOT

from hamwise import Filter, StoreError
from hamwise.engine.copying import copy_store

MANUAL = (ROOT / "docs/reference/redis.md").read_text()
RULES = re.search(r"ACL SETUSER hamwise on >PASSWORD (.+)", MANUAL)[1].split()
CLUSTER_RULES = re.search(r"On a cluster, add `(.+?)`", MANUAL)[1].split()


def account(server, rules):
    server.client().execute_command("ACL", "SETUSER", "hamwise", "reset", "on", ">hush", *rules)
    return server.url.replace("//", "//hamwise:hush@")


def contents(server):
    with redis.Redis(port=server.port, host="127.0.0.1") as client:
        keys = [key for key in client.scan_iter() if not key.endswith((b":probe", b":turn"))]  # those expire
        return {key: client.get(key) if key.endswith(b":head") else client.hgetall(key) for key in keys}


def use_everything(url, tmp_path):
    with Filter(train(url)) as shared:
        ann = shared.for_user("ann")
        assert [ann.learn(NEWSLETTER, label) for label in ("spam", "ham")] == ["new", "relabelled"]
        ann.senders.block(["colleague@example.org"])
        assert ann.classify(HAM).verdict == "spam" and shared.forget(office_letter("spam", 1))
        assert shared.status().users == ["ann"] and "INFO" not in str(shared.status().advice)
        copy_store(url, str(tmp_path / "backup.db"))
        assert ann.erase() == 1
        copy_store(str(tmp_path / "backup.db"), url, overwrite=True)
        assert ann.label_of(NEWSLETTER) == "ham"


@pytest.mark.parametrize("kind", KINDS)
def test_the_documented_acl_is_enough(tmp_path, kind):
    with RedisServer(tmp_path, kind=kind) as server:
        use_everything(account(server, RULES).replace("/0", "/3"), tmp_path)
        # The client only offers its name, and Redis 7.0 takes no rule for that.
        assert {entry["object"] for entry in server.client().acl_log()} <= {"client|setinfo"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_documented_acl_is_enough_on_a_cluster(tmp_path, kind):
    with cluster(tmp_path, kind) as nodes:
        urls = [account(node, RULES + CLUSTER_RULES) for node in nodes]
        use_everything(urls[0], tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_with_a_nearly_right_acl_a_change_is_whole_or_not_made(tmp_path, kind):
    changes = [
        lambda it: it.learn(SPAM, "spam"),
        lambda it: it.learn_many([(HAM, "ham"), (NEWSLETTER, "ham")]),
        lambda it: it.learn(HAM, "spam"),
        lambda it: it.senders.trust(["@example.org"]),
        lambda it: it.undo_last(),
        lambda it: it.erase(),
    ]
    commands = [rule for rule in RULES if rule.startswith("+")]
    smaller = [[rule for rule in RULES if rule != lacking] for lacking in commands]
    smaller += [[keys, *commands] for keys in ("%R~hamwise:*", "~hamwise:*:head", "~hamwise:*[^s]", "~other:*")]
    with RedisServer(tmp_path, kind=kind) as server:
        with Filter(server.url, user="right") as right:
            expected = [(change(right), right.totals()[:2])[1] for change in changes]
        refusals = 0
        for rules in smaller:
            with Filter(account(server, rules)) as limited, Filter(server.url) as unlimited:
                for change, totals in zip(changes, expected, strict=True):
                    before = contents(server)
                    try:
                        change(limited)
                    except StoreError as refusal:
                        refusals += 1
                        assert contents(server) == before and "ACL" in str(refusal) and "hush" not in str(refusal), (
                            rules
                        )
                        change(unlimited)
                    status = unlimited.status()
                    assert (status.spam, status.ham) == totals, rules
        assert refusals > len(smaller)
