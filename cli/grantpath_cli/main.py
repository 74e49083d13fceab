"""The command group."""

from typing import Any

import click

from grantpath.errors import GrantpathError
from grantpath_cli.evaluate import evaluate
from grantpath_cli.infer import infer
from grantpath_cli.serve import serve
from grantpath_cli.train import train


class _Refusal(click.ClickException):
    exit_code = 2  # 1 means that `infer` finished, with bad rows


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GrantpathError as error:
            raise _Refusal(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="grantpath")
def main() -> None:
    """Route research proposals through a tree of disciplines."""


main.add_command(serve)
main.add_command(infer)
main.add_command(train)
main.add_command(evaluate)
