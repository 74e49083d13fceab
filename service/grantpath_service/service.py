"""What the routes of one worker share: the model, the keys and the queue."""

import asyncio
from collections.abc import Sequence
from typing import Any

from starlette.requests import Request

from grantpath import Predictor
from grantpath.runtime import usable_cores
from grantpath_service import metrics
from grantpath_service.batching import Batcher, Result
from grantpath_service.bodies import Bodies
from grantpath_service.key_format import Key
from grantpath_service.keys import Keys
from grantpath_service.logs import log
from grantpath_service.problems import Refusal
from grantpath_service.settings import Settings

WATCH_AFTER_SECONDS = 0.05


class Service:
    """A route gets it from `service_of`, reads with `bodies.read(request, limit)` and awaits `predict`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keys = Keys(settings.api_keys, settings.api_keys_file)
        self.batcher = Batcher(settings.max_queue, settings.max_wait)
        self.predictor = self._load_model()
        self.bodies = Bodies()
        self.draining = False
        metrics.show_model(self.predictor)

    async def predict(self, request: Request, items: Sequence[Any]) -> list[Result]:
        """Answer any number of proposals or raw mappings, in order, through the queue and the counters.

        The request's body must have been read. Raises Refusal if the queue is full or the caller leaves.
        """
        if not items:
            return []
        answered = self.batcher.submit(self.predictor, items)
        # Watching for the caller to leave takes a task, which a quick answer can do without.
        watch = asyncio.get_running_loop().call_later(WATCH_AFTER_SECONDS, _watch_caller, request, answered)
        try:
            return await answered
        finally:
            watch.cancel()

    def loaded(self) -> dict[str, str]:
        """What the log says of the model in use."""
        predictor = self.predictor
        loaded = {"model": predictor.model_id, "device": predictor.device}
        if predictor.fallback_reason:
            loaded["fallback_reason"] = predictor.fallback_reason
        return loaded

    async def reload_model(self) -> None:
        """Swap in the bundle, desks and archive that are on disk now. If this raises, the old ones stay."""
        predictor = await asyncio.to_thread(self._load_model)
        metrics.show_model(predictor, replaced=self.predictor)
        self.predictor = predictor

    def _load_model(self) -> Predictor:
        settings = self.settings
        predictor = Predictor(
            settings.model,
            device=settings.device,
            threads=settings.threads or max(1, usable_cores() // settings.workers),
            flag_rate=settings.flag_rate,
            flag_recall=settings.flag_recall,
            desks=settings.desks,
            archive=settings.archive,
        )
        if predictor.desks and (codes := predictor.desks.codes_without_desk):
            log("codes_without_desk", "warning", codes=codes)
        self.batcher.measure(predictor)
        return predictor


def _watch_caller(request: Request, answered: asyncio.Future[list[Result]]) -> None:
    def give_up(_: object) -> None:
        if not answered.done():
            answered.set_exception(Refusal("caller_gone", "the caller left"))

    left = asyncio.ensure_future(request.receive())  # after the body, only a disconnection can come
    left.add_done_callback(give_up)
    answered.add_done_callback(lambda _: left.cancel())


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def key_of(request: Request) -> Key:
    """The caller's key. A route that is open to a limited key must leave out what is for staff only."""
    key: Key = request.scope["api_key"]
    return key
