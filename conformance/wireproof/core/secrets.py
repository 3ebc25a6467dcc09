"""The one policy for secrets: what counts as one, and how it is hidden.

A secret is known in one of three ways.

- By its value. `SECRETS` learns the variables that this process inherited, the `env` and `headers`
  of the configuration, options on a child's command line, and the parts of a URL. Wherever such a
  value turns up later, as in a target's error message, `hide` replaces it. That includes the ways
  in which programs quote a value: as JSON, as a Python string and as part of a URL.
- By its form: the key of a well-known provider, or the text of an Authorization header. A target
  may have read those from a file.
- By its place: in a message, all that lies under `env` or `headers`. See `masked`.

Hiding a plain word or a path everywhere would spoil a report, so such a value counts only if its
name says that it is a secret. Code that gathers text does not hide anything itself. That is done
once, where text leaves the program: in the report, the trace and the terminal.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from wireproof.core.difference import common_prefix_length
from wireproof.core.jsonvalue import Json, dump_json

MASK = "***"
_HOLDERS = frozenset({"env", "headers"})

# Hiding a value as short as "1" would garble a log, and keep no secret.
_SHORTEST = 8
# Quoted text is often cut, and may hold only a part of a secret. A part this long is hidden too.
_SHORTEST_PART = 2 * _SHORTEST
# Every line of a trace is searched for each secret, so a peer cannot add them without end.
# Each spelling of a secret counts.
_MOST_FROM_MESSAGES = 400
_MOST_IN_A_LIST = 20

# A plural counts only after certain words, since MAX_TOKENS and --sort-keys are no secrets.
_SECRET_NAME = re.compile(
    r"(?i)(key|token|(api|auth|access)[-_]?(keys|tokens)|secrets?|passwords?|passwd|_pwd|passphrase"
    r"|credentials?|authorization|cookie|(?<![a-z])(auth|pass|pat))(?![a-z])"
)
# Such a name tells where a secret is kept or how it is used, as TOKEN_URL and KEY_FILE do.
_NAME_OF_A_SETTING = re.compile(
    r"(?i)[-_](url|uri|endpoint|host|file|path|dir|sock|name|type|mode|method|header)$"
    r"|^GIT_CONFIG_KEY"
)
_NAME_OF_A_LIST = re.compile(r"(?i)((api|auth|access)[-_]?(keys|tokens)|secrets|passwords)$")
_PLAIN_WORD = re.compile(r"[A-Za-z_]{,15}")
_AUTH_SCHEME = re.compile(r"(?i)^(bearer|basic|token) +")
_PROVIDER_KEY = re.compile(
    r"(?<![\w-])(?:sk-[\w-]{32,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}"
    r"|npm_[A-Za-z0-9]{36}|xox[abprs]-[\w-]{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})(?![\w-])"
)
_AUTHORIZATION_HEADER = re.compile(
    r"""(?i)(authorization[\\"']{0,4} ?[:=,] ?[\\"']{0,4}(?:bearer|basic|token) )[\w.~+/=-]{8,}"""
)
_PROVIDER_PREFIX = re.compile("sk-|gh[pousr]_|github_pat_|glpat-|npm_|xox|AKIA|AIza")
# What follows a quotation that was cut short.
_CUT = re.compile(r"(?m)\.\.\. \(|$")


def _names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NAME_OF_A_SETTING.search(name)


def _is_harmless(name: str, value: str) -> bool:
    if _names_a_secret(name):
        return os.path.isabs(value) and os.path.exists(value)
    return os.path.isabs(value) or "${" in value or bool(_PLAIN_WORD.fullmatch(value))


def _spellings(value: str) -> set[str]:
    """A report quotes a target's answer as JSON, so JSON within it is escaped a second time."""
    in_url = value.encode(errors="replace")
    once = {value, repr(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    once |= {dump_json(value)[1:-1], quote(in_url), quote(in_url, safe=""), quote_plus(in_url)}
    return once | {dump_json(each)[1:-1] for each in once}


def _words(command: str) -> list[str]:
    """The words with and without their quotes, since a quoted word may be a command itself."""
    with suppress(ValueError):
        return [*shlex.split(command), "", *command.split()]
    return command.split()


def _held_pairs(value: Json, held: bool = False) -> Iterator[tuple[str, Json]]:
    """The names and values under any `env` or `headers`, be it a list of pairs or a map."""
    if isinstance(value, list):
        for item in value:
            yield from _held_pairs(item, held)
    elif isinstance(value, dict) and held and "value" in value:
        yield str(value.get("name")), value["value"]
    elif isinstance(value, dict) and held:
        yield from value.items()
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _held_pairs(member, key in _HOLDERS)
    elif isinstance(value, str) and held and (pair := re.fullmatch(r"([\w-]+)[=:](.*)", value)):
        # The wrong type for `env` or `headers`, which an error message is about to quote.
        yield pair[1], pair[2]


def _hide_parts(text: str, secret: str, replacement: str) -> str:
    """Hide each long part of the secret, and its start where a quotation breaks off.

    Any long part holds one of the secret's blocks of eight characters. So each block is looked for,
    and a match is grown in both directions for as long as the text agrees with the secret.
    """
    for offset in range(0, len(secret) - _SHORTEST + 1, _SHORTEST):
        block, pieces, done = secret[offset : offset + _SHORTEST], [], 0
        found = text.find(block)
        while found >= 0:
            before = text[max(found - offset, done) : found]
            after = text[found : found + len(secret) - offset]
            start = found - common_prefix_length(before[::-1], secret[:offset][::-1])
            end = found + common_prefix_length(after, secret[offset:])
            if end - start >= _SHORTEST_PART or (offset == 0 and _CUT.match(text, end)):
                pieces += [text[done:start], replacement]
                done = end
            found = text.find(block, max(done, found + 1))
        if pieces:
            text = "".join([*pieces, text[done:]])
    return text


class Secrets:
    """Values to hide, each with the text that stands in its place."""

    def __init__(self) -> None:
        self._replacements: dict[str, str] = {}
        self._from_messages = 0

    def add(self, value: str, replacement: str = MASK) -> None:
        """Hide this value, however it is quoted and whatever it looks like."""
        known = dict.fromkeys(_spellings(value), replacement)
        known |= {each: shown for each, shown in self._replacements.items() if shown != MASK}
        known = self._replacements | known
        # The longest goes first, since one secret may hold another.
        self._replacements = dict(sorted(known.items(), key=lambda pair: (-len(pair[0]), pair[0])))

    def learn(self, values: Mapping[str, str]) -> None:
        """Take in variables or headers that were given for a target."""
        for name, given in values.items():
            # A value that was read from a file often ends in a newline, which the target trims.
            whole = _AUTH_SCHEME.sub("", given.strip())
            items = whole.split(",", _MOST_IN_A_LIST) if _NAME_OF_A_LIST.search(name) else []
            for value in [whole, *map(str.strip, items)]:
                is_new = value not in self._replacements
                if is_new and len(value) >= _SHORTEST and not _is_harmless(name, value):
                    self.add(value)
            if "://" in whole:
                self.learn_url(whole)

    def learn_variable(self, name: str, value: str) -> None:
        """Take in a variable that the user put into a header or a query. It is shown by name."""
        if len(value) >= _SHORTEST:
            self.add(value, f"${{env:{name}}}")

    def learn_url(self, url: str) -> None:
        with suppress(ValueError):
            parts = urlsplit(url)
            login = parts.password or parts.username or ""
            self.learn({"password": login})
            self.learn({"password": unquote(login)})
            self.learn(
                {name: value for name, value in parse_qsl(parts.query) if "://" not in value}
            )

    def _learn_if_secret(self, name: str, value: str) -> None:
        if _names_a_secret(name):
            self.learn({name: value})
        elif "://" in value:
            self.learn_url(value)
            # Whoever knows the last part of a webhook's address can post to it.
            if "webhook" in name.lower():
                self.learn({name: value.strip().rstrip("/").rpartition("/")[2]})

    def learn_environment(self) -> None:
        for name, value in os.environ.items():
            self._learn_if_secret(name, value)

    def learn_command(self, command: Sequence[str] | str) -> None:
        """Take in `--api-key VALUE`, `--api-key=VALUE`, `API_KEY=VALUE`, `Name: VALUE`, URLs."""
        words = _words(command) if isinstance(command, str) else [str(word) for word in command]
        for previous, word in zip(["", *words], words, strict=False):
            if setting := re.fullmatch(r"(?:--header=)?([\w.-]+)(?:=|: )(.*)", word):
                self._learn_if_secret(setting[1], setting[2].strip("'\""))
            elif not word.startswith("-"):
                is_option = re.fullmatch(r"-[\w-]+", previous)
                self._learn_if_secret(previous if is_option else "", word.strip("'\""))

    def learn_configuration(self, members: Mapping[str, Json]) -> None:
        self.learn({name: value for name, value in _held_pairs(members) if type(value) is str})

    def learn_message(self, message: Json) -> None:
        """Take in the `env` and `headers` of a message, such as those of an MCP server."""
        for name, value in _held_pairs(message):
            if isinstance(value, str) and self._from_messages < _MOST_FROM_MESSAGES:
                known = len(self._replacements)
                self.learn({name: value})
                self._from_messages += len(self._replacements) - known

    def hide(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        for secret, replacement in self._replacements.items():
            text = text.replace(secret, replacement)
        for secret, replacement in self._replacements.items():
            text = _hide_parts(text, secret, replacement)
        if "uthorization" in text or "AUTHORIZATION" in text:
            text = _AUTHORIZATION_HEADER.sub(rf"\1{MASK}", text)
        return _PROVIDER_KEY.sub(MASK, text) if _PROVIDER_PREFIX.search(text) else text

    def hide_in(self, value: Json) -> Json:
        """A copy of a JSON value, or of bytes, with the secrets hidden in all its text."""
        if isinstance(value, str):
            return self.hide(value)
        if isinstance(value, dict):
            return {self.hide(key): self.hide_in(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.hide_in(item) for item in value]
        if isinstance(value, bytes):
            text = self.hide(value.decode(errors="surrogateescape"))
            return text.encode(errors="surrogateescape")
        return value


SECRETS = Secrets()
"""All that this process has learnt. A secret stays one for as long as the process lasts."""

SECRETS.learn_environment()


def url_without_secrets(url: str) -> str:
    """The URL as a report names it: with no login, and a mask in place of the query."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, query=parts.query and MASK).geturl()


def masked(value: Json, held: bool = False) -> Json:
    """A copy without the text under any `env` or `headers`. The message keeps its shape."""
    if type(value) is dict:
        is_pair = held and "value" in value
        return {
            key: member if is_pair and key == "name" else masked(member, held or key in _HOLDERS)
            for key, member in value.items()
        }
    if type(value) is list:
        return [masked(item, held) for item in value]
    return MASK if held and type(value) is str else value


_STRING = r'"(?:[^"\\]|\\.)*+"?'
# A list or map under `env` or `headers`, or the value of a pair that was spread over lines.
_HELD_TEXT = re.compile(
    rf'"(?:env|headers)"\s*:\s*(?:\[(?:{_STRING}|[^"\]])*+|\{{(?:{_STRING}|[^"}}])*+)'
    rf'|^\s*"value"\s*:\s*{_STRING}'
)
_STRING_OR_MEMBER = re.compile(rf"({_STRING})(\s*:\s*{_STRING})?")


def masked_text(text: str) -> str:
    """As `masked`, for a line that is not valid JSON but looks like it."""
    return _HELD_TEXT.sub(lambda held: _STRING_OR_MEMBER.sub(_masked_member, held[0]), text)


def _masked_member(match: re.Match[str]) -> str:
    key, value = match.groups()
    return match[0] if value is None or key == '"name"' else f'{key}:"{MASK}"'
