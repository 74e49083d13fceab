"""A revoked key stops working in every worker, whatever the model is doing."""

import os
import signal
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from grantpath.bundle import CARD
from servers import PATIENCE, damage, eventually, running_server, starting_server

FIRST, SECOND, KEPT = "the-first-key-revoked", "the-second-key-revoked", "the-key-that-is-kept"


@pytest.fixture
def key_file(tmp_path):
    (file := tmp_path / "keys").write_text("\n".join([FIRST, SECOND, KEPT]))
    return file


def revoke(key_file, key):
    key_file.with_name("edited").write_text(key_file.read_text().replace(key, ""))
    key_file.with_name("edited").replace(key_file)


def status(server, key):
    return server.client.get("/model", headers={"x-api-key": key, "connection": "close"}).status_code


def statuses_in_both_workers(server, key):
    before = len(server.events("request"))
    statuses = set()

    def both_have_answered():
        statuses.add(status(server, key))
        return len({line["pid"] for line in server.events("request")[before + 1 :]}) == 2

    eventually(both_have_answered, "an answer from each worker")
    return statuses


@contextmanager
def stalled_load(bundle):
    """Yields a function that waits until a worker is loading the bundle. The load ends with the block."""
    card = bundle / CARD
    real = card.rename(bundle.with_name(CARD))
    os.mkfifo(card)
    pipes = []

    def is_being_read():
        with suppress(OSError):
            pipes.append(os.open(card, os.O_WRONLY | os.O_NONBLOCK))
            real.replace(card)  # for every later load
        return pipes

    try:
        yield lambda: eventually(is_being_read, "a load of the bundle")
    finally:
        for pipe in pipes:
            os.set_blocking(pipe, True)
            with os.fdopen(pipe, "wb") as file:
                file.write(card.read_bytes())


def test_during_the_start_and_during_a_slow_reload(bundle, key_file):
    with ExitStack() as stack:
        with stalled_load(bundle) as wait_for_load:
            server = stack.enter_context(starting_server("--model", bundle, "--api-keys-file", key_file))
            wait_for_load()
            revoke(key_file, FIRST)
            server.process.send_signal(signal.SIGHUP)
        server.wait_until_ready()
        assert (status(server, FIRST), status(server, SECOND)) == (401, 200)
        server.wait_for("reloaded")  # the signal was kept for the model too

        with stalled_load(bundle) as wait_for_load:
            server.process.send_signal(signal.SIGHUP)
            wait_for_load()
            revoke(key_file, SECOND)
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: status(server, SECOND) == 401, "the key to be refused")
            assert (status(server, KEPT), len(server.events("reloaded"))) == (200, 1)
        server.wait_for("reloaded", 3)


def test_while_a_worker_is_replaced_and_while_the_bundle_is_damaged(bundle, key_file):
    with running_server("--model", bundle, "--api-keys-file", key_file, "--workers", 2) as server:
        assert statuses_in_both_workers(server, FIRST) == {200}
        with stalled_load(bundle) as wait_for_load:
            psutil.Process(server.events("request")[0]["pid"]).kill()
            wait_for_load()
            revoke(key_file, FIRST)
            server.process.send_signal(signal.SIGHUP)
            server.wait_for("keys_reloaded")
        server.wait_for("worker_replaced")
        assert statuses_in_both_workers(server, FIRST) == {401}
        assert len({line["pid"] for line in server.wait_for("reloaded", 2)}) == 2

        damage(bundle)
        revoke(key_file, SECOND)
        server.process.send_signal(signal.SIGHUP)
        assert {line["part"] for line in server.wait_for("reload_refused", 2)} == {"model"}
        assert statuses_in_both_workers(server, SECOND) == {401}
        assert statuses_in_both_workers(server, KEPT) == {200}


def test_without_a_signal_with_no_key_left_and_while_stopping(key_file):
    with running_server("--api-keys-file", key_file, "--drain-seconds", PATIENCE) as server:
        try:
            revoke(key_file, FIRST)
            server.wait_for("keys_reloaded")
            assert (status(server, FIRST), status(server, SECOND)) == (401, 200)

            key_file.write_text("")
            server.process.send_signal(signal.SIGHUP)
            assert "holds no API key" in server.wait_for("reload_refused")[0]["error"]
            assert [status(server, key) for key in (SECOND, KEPT, "")] == [401] * 3
            server.wait_for("reloaded")  # the model does not fail with the keys

            server.process.terminate()
            server.wait_for("stopping")
            key_file.write_text(KEPT)
            server.wait_for("keys_reloaded", 2)
            assert (status(server, SECOND), status(server, KEPT)) == (401, 200)
        finally:
            server.process.kill()
