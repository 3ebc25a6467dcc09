from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.core.text import printable
from wireproof.engine.settings import make_settings
from wireproof.engine.target_spec import choose_target
from wireproof.onboarding.doctor import diagnose
from wireproof.process.tree import interrupt_on_termination


@click.command(context_settings=options.TAKES_COMMAND)
@options.suite_option
@options.module_options
@options.config_options
@options.timeout_options
@click.argument("driver", nargs=-1, metavar="[-- COMMAND...]")
def command(suites: tuple[str, ...], driver: tuple[str, ...], **shared: Any) -> int:
    """Shake hands with a driver, list the ops offered and missing, and try each one once."""
    interrupt_on_termination()
    module = options.take_module(shared, driver)
    settings = make_settings(**shared)
    diagnosis = diagnose(settings, choose_target(settings.config, driver, module, suites))
    say(map(printable, diagnosis.lines()))
    return diagnosis.exit_status
