"""Lists everything that a user's program or script can name.

Run as a script with a release installed, it prints that release's list for `samples/`.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import pkgutil

import click

import wireproof
import wireproof_reference
from wireproof.cli import _wireproof
from wireproof.engine.catalogue import rows
from wireproof.engine.settings import Settings


def _command_line(command, path):
    yield path
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            takes = "" if parameter.is_flag else " VALUE"
            for flag in parameter.opts + parameter.secondary_opts:
                yield f"{path} {flag}{takes}"
                for choice in getattr(parameter.type, "choices", ()):
                    yield f"{path} {flag} {choice}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _command_line(command.get_command(context, name), f"{path} {name}")


def _parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        yield f"{name}({place}: {parameter.name})"


def _public_names(module):
    for short_name in getattr(module, "__all__", ()):
        name, value = f"{module.__name__}.{short_name}", getattr(module, short_name)
        yield name
        if inspect.isfunction(value) or (
            inspect.isclass(value) and dataclasses.is_dataclass(value)
        ):
            yield from _parameters(name, value)
        if inspect.isclass(value) and issubclass(value, enum.Enum):
            yield from (f"{name}.{member.name} = {member.value}" for member in value)
        elif inspect.isclass(value) and value.__module__.startswith("wireproof"):
            yield from (f"{name}.{member}" for member in dir(value) if not member.startswith("_"))


def _python_names():
    yield from _public_names(wireproof)
    for found in pkgutil.iter_modules(wireproof_reference.__path__, "wireproof_reference."):
        yield from _public_names(importlib.import_module(found.name))


def surface():
    settings = Settings()
    suites = list(settings.registry)
    listed = {"command line": _command_line(_wireproof, "wireproof"), "python": _python_names()}
    for subject in ("suites", "ops", "requirements", "checks", "kinds"):
        listed[subject] = [row["id"] for suite in suites for row in rows(settings, suite, subject)]
    return {subject: sorted(set(names)) for subject, names in listed.items()}


if __name__ == "__main__":
    print(json.dumps(surface(), indent=0))
