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
from grantpath_service.problems import Refusal
from grantpath_service.settings import Settings


class Service:
    """A route gets it from `service_of`, reads with `bodies.read(request, limit)` and awaits `predict`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keys = Keys(settings.api_keys, settings.api_keys_file)
        self.predictor = self._load_model()
        self.bodies = Bodies()
        self.batcher = Batcher(settings.max_queue)
        self.draining = False
        metrics.show_model(self.predictor)

    async def predict(self, request: Request, items: Sequence[Any]) -> list[Result]:
        """Answer any number of proposals or raw mappings, in order, through the queue and the counters.

        The request's body must have been read. Raises Refusal if the queue is full or the caller leaves.
        """
        if not items:
            return []
        answered = self.batcher.submit(self.predictor, items)
        left = asyncio.ensure_future(request.receive())  # after the body, only a disconnection can come
        left.add_done_callback(lambda _: answered.cancel())
        try:
            return await answered
        except asyncio.CancelledError:
            if left.done():
                raise Refusal("caller_gone", "the caller left") from None
            raise
        finally:
            left.cancel()

    def loaded(self) -> dict[str, str]:
        """What the log says of the model in use."""
        return {"model": self.predictor.model_id, "device": self.predictor.device}

    async def reload_model(self) -> None:
        """Swap in the bundle that is on disk now. If this raises, the old model stays."""
        predictor = await asyncio.to_thread(self._load_model)
        metrics.show_model(predictor, replaced=self.predictor)
        self.predictor = predictor

    def _load_model(self) -> Predictor:
        settings = self.settings
        return Predictor(
            settings.model,
            device=settings.device,
            threads=settings.threads or max(1, usable_cores() // settings.workers),
            flag_rate=settings.flag_rate,
            flag_recall=settings.flag_recall,
        )


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def key_of(request: Request) -> Key:
    """The caller's key. A route that is open to a limited key must leave out what is for staff only."""
    key: Key = request.scope["api_key"]
    return key
