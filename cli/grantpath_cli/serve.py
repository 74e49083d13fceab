"""`grantpath serve`."""

import os
from pathlib import Path
from typing import Any

import click

from grantpath_cli import options


@click.command(context_settings={"auto_envvar_prefix": "GRANTPATH"})
@options.model
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free port.")
@click.option(
    "--metrics-port",
    type=click.IntRange(0, 65535),
    help="A second port that serves /metrics without a key, for a network that only Prometheus reaches.",
)
@options.device
@click.option("--workers", type=click.IntRange(1), default=1, help="Processes; each holds the model.")
@click.option(
    "--threads", type=click.IntRange(1), help="A worker's threads; by default its share of the cores."
)
@options.flag_rate
@options.flag_recall
@options.desks
@options.archive
@click.option(
    "--max-queue",
    type=click.IntRange(1),
    default=4096,
    help="Proposals that a worker holds before it answers 429; singles and batches are counted apart.",
)
@click.option(
    "--max-wait",
    type=click.FloatRange(0, min_open=True),
    default=5.0,
    help="The seconds of waiting work, at the model's measured pace, from which a worker answers 429.",
)
@click.option(
    "--drain-seconds",
    type=click.IntRange(0),
    default=1,
    help="After SIGTERM, how long to keep accepting requests while /readyz says 503.",
)
@click.option(
    "--api-keys-file",
    type=click.Path(path_type=Path),
    help="A file of API keys, one a line: KEY [name=NAME] [scope=infer|metrics]. Changes take effect by "
    "themselves. GRANTPATH_API_KEYS takes keys with commas between.",
)
@click.option("--access-log/--no-access-log", default=True, help="Log a line for each request.")
def serve(**chosen: Any) -> None:
    """Answer proposals over HTTP.

    Each option is also a variable: --max-queue is GRANTPATH_MAX_QUEUE. SIGHUP reloads the model, with its
    desks and archive, and the keys' file. SIGTERM finishes the accepted requests and stops.
    """
    from grantpath_service import server
    from grantpath_service.settings import Settings

    # The keys have no option, which would show them in the list of processes.
    server.serve(Settings(api_keys=os.environ.get("GRANTPATH_API_KEYS", ""), **chosen))
