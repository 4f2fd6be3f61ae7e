"""The API key and CORS."""

import httpx
import pytest

from benchmarks.service import Service

KEY = "correct:horse-battery"
ORIGIN = "https://app.example.org"
PREFLIGHT = {
    "origin": ORIGIN,
    "access-control-request-method": "POST",
    "access-control-request-headers": "authorization, content-type",
}


@pytest.fixture(scope="module")
def locked_server():
    env = {"METAPHORIST_API_KEY": f"{KEY}\n", "METAPHORIST_CORS_ORIGIN": f"http://a, {ORIGIN}/"}
    with Service(env=env) as service:
        yield service


@pytest.fixture
def locked(locked_server):
    with httpx.Client(base_url=locked_server.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"authorization": f"Bearer {KEY}"}},
        {"headers": {"authorization": f"bearer  {KEY}"}},
        {"auth": ("anyone", KEY)},
    ],
)
def test_the_key_opens_the_service(locked, options):
    assert locked.post("/detect", json={"text": "Time flies."}, **options).status_code == 200


@pytest.mark.parametrize(
    "authorization",
    ["", "Bearer", f"Bearer {KEY}x", f"Bearer {KEY[:-1]}", KEY, "Basic a", "Basic Og==", b"\xff"],
)
def test_anything_else_gets_401(locked, authorization):
    response = locked.post("/detect", json={"text": ""}, headers={"authorization": authorization})
    assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"


def test_only_health_metrics_and_the_page_need_no_key(locked, client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, operations in paths.items() for method in operations]
    pages = {"/", "/docs", "/fields.json", "/static/index.html"}
    routes += [("get", path) for path in (*pages, "/openapi.json", "/other")]
    statuses = {path: locked.request(method, path).status_code for method, path in routes}
    public = {*pages, "/metrics", "/health/live", "/health/ready"}
    public.add("/label-studio/health")
    assert statuses == {path: 200 if path in public else 401 for path in statuses}


def test_the_key_is_not_logged(locked, locked_server, wait_until):
    locked.get("/models", headers={"authorization": f"Bearer {KEY}", "x-request-id": "keyed"})
    wait_until(lambda: "keyed" in str(locked_server.logs()))
    assert "horse" not in str(locked_server.logs())


def test_cors_is_off_until_configured(client):
    preflight = client.options("/detect", headers=PREFLIGHT)
    simple = client.post("/detect", json={"text": ""}, headers={"origin": ORIGIN})
    assert not [name for name in (*preflight.headers, *simple.headers) if "access-control" in name]


def test_a_configured_origin_may_call_and_read_errors(locked):
    preflight = locked.options("/detect", headers=PREFLIGHT)
    refusal = locked.post("/detect", headers={"origin": ORIGIN})
    assert (preflight.status_code, refusal.status_code) == (200, 401)
    assert refusal.headers["access-control-allow-origin"] == ORIGIN
    assert "Retry-After" in refusal.headers["access-control-expose-headers"]
    stranger = locked.post("/detect", headers={"origin": "https://other.example.org"})
    assert "access-control-allow-origin" not in stranger.headers
