"""The routes under /v1, and who may use them."""

import gzip
import json
import re
import subprocess
from itertools import product

import pytest
from letters import HAM, NEWSLETTER, SPAM
from server.harness import TOKENS
from support import ROOT, hamwise, program

from hamwise import Filter

SITE, ANN = ({"authorization": f"Bearer {name}-0123456789abcdef"} for name in ("site", "ann"))
TEXT = "Claim your free casino bonus today, señor"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["classify", "explain"])
def test_answers_are_those_of_the_commands(start, db, command):
    daemon = start()
    for body, arguments in ((SPAM, ["-"]), (TEXT, ["--text", TEXT]), ({"message": TEXT}, ["--text", TEXT])):
        printed = hamwise(command, "--db", db, "--json", *arguments, stdin=SPAM).stdout
        assert daemon.http(f"/v1/{command}", body).json == json.loads(printed)


def test_a_text_is_the_same_in_any_charset_and_compression(start):
    daemon = start()
    expected = daemon.http("/v1/explain", TEXT).json
    for body, headers in [
        (TEXT.encode("latin-1"), {"content_type": 'Text/Plain; Charset="ISO-8859-1"'}),
        (TEXT.encode("utf-8-sig"), {"content_type": "text/plain"}),
        (gzip.compress(TEXT.encode()), {"content_type": "text/plain", "content_encoding": "gzip"}),
    ]:
        assert daemon.http("/v1/explain", body, **headers).json == expected


def test_a_form_is_learned_and_forgotten_whatever_the_order_of_its_fields(start, db):
    daemon = start(settings=TOKENS)
    form = {"name": "Garden Club", "topics": ["tulips", "roses"], "age": 7, "agreed": True, "message": "Sow peas"}
    assert daemon.http("/v1/learn?label=spam", form, **SITE).json["new"] == 1
    assert daemon.http("/v1/classify", form).json["verdict"] == "spam"
    with Filter(db) as spam_filter:
        assert spam_filter.label_of("7\nSow peas\nGarden Club\ntulips\nroses") == "spam"
        assert spam_filter.status().sources[0].origin == "http/site"
    backwards = dict(reversed(form.items()))
    assert [daemon.http("/v1/forget", backwards, **SITE).json["forgotten"] for _ in range(2)] == [1, 0]


def test_teaching_always_needs_a_token(start, db):
    closed, daemon = start("--allow-tell"), start("--allow-tell", settings=TOKENS)
    for route in ("/v1/learn?label=spam", "/v1/forget", "/learnspam", "/learnham"):
        assert closed.http(route, HAM, **SITE).status == 403
        for headers in ({}, {"authorization": "Bearer"}, {"authorization": "Bearer é"}, {"password": "site"}):
            refused = daemon.http(route, HAM, **headers)
            assert (refused.status, refused.headers["www-authenticate"]) == (401, "Bearer")
    with Filter(db) as spam_filter:
        assert spam_filter.label_of(HAM) is None


def test_a_tied_token_teaches_its_own_user_and_nobody_else(start, db):
    daemon = start(settings=f'[serve]\nshared_user = "all"\nusers = {{ "*@example.org" = "*" }}\n{TOKENS}')
    for route in ("/v1/learn?label=spam&user=bob", "/v1/learn?label=spam&user=all", "/v1/forget?user=bob"):
        assert daemon.http(route, NEWSLETTER, **ANN).status == 403
    assert daemon.http("/learnspam", NEWSLETTER, deliver_to="bob@example.org", **ANN).status == 403
    assert daemon.http("/v1/learn?label=spam", NEWSLETTER, **ANN).json["outcome"] == "new"
    assert daemon.http("/v1/learn?label=spam&user=Ann%2Bx@example.org", NEWSLETTER, **ANN).json["new"] == 0
    assert daemon.http("/v1/classify?user=ann+x@example.org", NEWSLETTER).json["verdict"] == "spam"
    assert daemon.http("/v1/classify?user=ann", NEWSLETTER).json["verdict"] == "spam"
    assert daemon.http("/v1/classify", NEWSLETTER, **ANN).json["verdict"] == "spam"
    assert daemon.http("/v1/classify", NEWSLETTER).json["verdict"] != "spam"
    with Filter(db) as spam_filter:
        assert spam_filter.status().users == ["ann"] and spam_filter.label_of(NEWSLETTER) is None
    assert "token=ann" in daemon.log and "0123456789" not in daemon.log


def test_a_page_on_another_site_can_do_nothing(start):
    daemon = start(settings=f'[serve]\nhttp_hosts = ["spam.example.org"]\n{TOKENS}')
    rebound = f"evil.example:{daemon.http_port}"
    for headers in (
        {"origin": "https://evil.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec_fetch_site": "cross-site"},
        {"host": rebound, "origin": f"http://{rebound}"},
        {"host": rebound},
    ):
        for route, body in (
            ("/v1/learn?label=ham", SPAM),
            ("/v1/classify", TEXT),
            ("/checkv2", HAM),
            ("/metrics", None),
        ):
            refused = daemon.http(route, body, **SITE, **headers)
            assert refused.status == 403 and "access-control-allow-origin" not in refused.headers
    for host in ("localhost:80", "[::1]:80", "hamwise", "Spam.Example.org:443"):
        assert daemon.http("/v1/classify", TEXT, host=host).status == 200


def test_a_mistake_gets_its_cure_as_json(start):
    daemon = start(settings=f"[serve]\nmax_message_megabytes = 0.01\n{TOKENS}")
    as_json = {"content_type": "application/json"}
    for route, body, headers, status, cure in [
        ("/v1/learn", HAM, {}, 400, "?label=spam"),
        ("/v1/learn?label=junk", HAM, {}, 400, "?label=spam"),
        ("/v1/learn?label=ham&usr=ann", HAM, {}, 400, "user"),
        ("/v1/learn?label=ham&user=", HAM, {}, 400, "1 to 320"),
        ("/v1/learn?label=ham&user=%ff", HAM, {}, 400, "1 to 320"),
        ("/v1/learn?label=spam", {"agreed": True, "message": " "}, {}, 400, "no text"),
        ("/v1/learn?label=ham&folder=%20", HAM, {}, 400, "needs a name"),
        ("/v1/learn?label=ham&folder=Junk", HAM, {}, 400, "for spam"),
        (f"/v1/learn?label=ham&folder={'a' * 501}", HAM, {}, 400, "500 bytes"),
        ("/v1/classify?user=a&user=b", HAM, {}, 400, "once"),
        ("/v1/classify", b"", {}, 400, "empty"),
        ("/v1/classify", b"{", as_json, 400, "JSON object"),
        ("/v1/classify", b'["a"]', as_json, 400, "JSON object"),
        ("/v1/classify", b'{"a":' + b"[" * 9000, as_json, 400, "JSON object"),
        ("/v1/classify", b"a=b", {"content_type": "application/x-www-form-urlencoded"}, 415, "message/rfc822"),
        ("/v1/classify", b"a", {"content_type": "text/plain; charset=zlib"}, 415, "UTF-8"),
        ("/v1/classify", b"a", {"content_encoding": "br"}, 415, "gzip"),
        ("/v1/classify", b"a", {"content_encoding": "zstd"}, 400, "damaged"),
        ("/v1/classify", gzip.compress(HAM)[:-9], {"content_encoding": "gzip"}, 400, "damaged"),
        ("/v1/classify", gzip.compress(bytes(10**6)), {"content_encoding": "gzip"}, 413, "10000 bytes"),
        ("/v1/classify", bytes(10**6), {}, 413, "max_message_megabytes"),
        ("/v1/classify", None, {}, 405, "/openapi.json"),
        ("/secret-path", None, {}, 404, "/openapi.json"),
    ]:
        refused = daemon.http(route, body, **SITE, **headers)
        assert refused.status == status and cure in refused.json["error"], (route, refused)
    assert "secret-path" not in daemon.log


@pytest.mark.slow
def test_no_field_of_a_request_makes_the_server_fail(start):
    daemon = start("--own-network", "192.0.2.0/24", settings=TOKENS)
    names = "host origin authorization password content_type content_encoding deliver_to rcpt user from ip queue_id"
    for route, name, start_of_value in product(
        ("/v1/learn?label=ham", "/checkv2", "/learnham"), names.split(), (b"", b"Bearer ", b"text/plain; charset=")
    ):
        assert daemon.http(route, HAM, **SITE | {name: start_of_value + b"[\xff%@"}).status < 500, (route, name)
    daemon.stop()
    assert "Error in" not in daemon.log


def test_a_form_may_be_deep_or_long_but_not_of_endless_values(start):
    daemon, as_json = start(), {"content_type": "application/json"}
    deep = b'{"a":%s"%s"%s}' % (b"[" * 500, TEXT.encode(), b"]" * 500)
    assert daemon.http("/v1/classify", deep, **as_json).json == daemon.http("/v1/classify", TEXT).json
    assert daemon.http("/v1/classify", {"message": "well, well " * 500_000}).status == 200
    assert daemon.http("/v1/classify", {"message": [[]] * 500_000}).status == 413


@pytest.mark.outside
def test_curl_over_a_unix_socket_with_a_large_message(start, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "s"
    start("--http", str(path))
    command = [program("curl"), "-qsf", "--noproxy", "*", "--unix-socket", path, "--http2", "--data-binary", "@-"]
    command += ["-H", "Content-Type: message/rfc822", "http://localhost/v1/classify"]
    answer = subprocess.check_output(command, input=SPAM + b"cheap pills\n" * 200_000, timeout=60)
    assert json.loads(answer)["verdict"] == "spam"


@pytest.mark.slow
@pytest.mark.parametrize(
    "entry", ['a = ""', "hush = true", 'a = { token = "hush", usr = "b" }', 'a = "hush"\nb = "hush"']
)
def test_a_wrong_token_setting_is_refused_without_being_shown(tmp_path, entry):
    (tmp_path / "config.toml").write_text(f"[serve.tokens]\n{entry}")
    said = hamwise("serve", "--config", tmp_path / "config.toml", "--http", "127.0.0.1:0", expect=1).stderr
    assert b"[serve.tokens]" in said and b"hush" not in said


@pytest.mark.outside
def test_the_javascript_in_the_manual(start, monkeypatch):
    daemon = start(settings=TOKENS)
    script = re.search(r"```js\n(.*?)```", (ROOT / "docs/reference/http.md").read_text(), re.DOTALL)[1]
    monkeypatch.setenv("HAMWISE_TOKEN", "site-0123456789abcdef")
    script = script.replace("localhost:8025", f"127.0.0.1:{daemon.http_port}")
    printed = subprocess.check_output([program("node"), "--input-type=module"], input=script, text=True, timeout=60)
    assert printed.split()[1] == "new" and f"verdict={printed.split()[0]}" in daemon.log


def test_a_form_is_the_same_message_by_http_and_by_the_library(start, db):
    form = {"name": "Prize Office", "prize": 1000, "odds": 0.5, "lines": ["free casino bonus", None, True]}
    with Filter(db) as spam_filter:
        assert start().http("/v1/classify", form).json["score"] == spam_filter.classify(form).score
