"""Keeps a worker's keys and model up to date. Neither waits for the other, or fails with it."""

import asyncio

from grantpath import GrantpathError
from grantpath_service import metrics
from grantpath_service.logs import log, stack_trace
from grantpath_service.service import Service

KEY_POLL_SECONDS = 0.5


class Reloader:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._model_asked = asyncio.Event()

    def catch_up(self) -> None:
        """Before the first request: a key may have been revoked while the model was loading."""
        if self._service.keys.file_changed(settled=False):
            self._reload_keys()

    def start(self) -> None:
        self._tasks = [asyncio.create_task(self._follow_keys()), asyncio.create_task(self._follow_model())]
        self._warm_explanations()

    def reload(self) -> None:
        self._reload_keys()
        self._model_asked.set()

    async def _follow_keys(self) -> None:
        """Needs no signal: Windows has none, and Kubernetes updates a secret some time after it is told."""
        while self._service.keys.follows_file:
            await asyncio.sleep(KEY_POLL_SECONDS)
            if self._service.keys.file_changed(settled=True):
                self._reload_keys()

    def _reload_keys(self) -> None:
        keys = self._service.keys
        if not keys.follows_file:
            return
        try:
            keys.reload()
        except GrantpathError as error:
            _refused("keys", error, keys=keys.count)
        else:
            log("keys_reloaded", keys=keys.count)

    async def _follow_model(self) -> None:
        """One at a time. Signals that come during a reload cause one more."""
        service = self._service
        while True:
            await self._model_asked.wait()
            self._model_asked.clear()
            try:
                await service.reload_model()
            except Exception as error:
                _refused("model", error, model=service.predictor.model_id)
            else:
                metrics.RELOADS.labels("loaded").inc()
                log("reloaded", **service.loaded())
                self._warm_explanations()

    def _warm_explanations(self) -> None:
        """In the background: only `explain` needs the dictionary, so nothing else waits for it."""
        asyncio.get_running_loop().run_in_executor(None, self._service.predictor.warm_explanations)


def _refused(part: str, error: Exception, **still_in_use: object) -> None:
    cause = str(error) if isinstance(error, GrantpathError) else stack_trace(error)
    metrics.RELOADS.labels("refused").inc()
    log("reload_refused", "error", part=part, error=cause, **still_in_use)
