"""One self-contained page, for one report or for several.

The templates draw whatever grows with the contract: verdict, suites, parity and requirements.
Results grow with the run, so they travel as JSON, and the script draws only those in view.
Text is made printable here, escaped by the template, and only ever set as text by the script;
a content security policy then lets nothing run but that script, and nothing load at all.
"""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wireproof.core.jsonvalue import dump_json
from wireproof.core.report import Report
from wireproof.core.text import counted, printable
from wireproof.writers import diff_summary, not_covered_text, parity_rows, wording
from wireproof.writers.html import charts, view
from wireproof.writers.html.result_data import result_data
from wireproof.writers.side_by_side import SideBySide

# A later style sheet overrides an earlier one.
_STYLES = ("base", "sections", "results", "matrix", "timeline")
# The scripts are joined into one module, so each may use what an earlier one defines.
_SCRIPTS = (
    "dom",
    "theme",
    "address",
    "rows",
    "difference",
    "timeline",
    "finding",
    "result",
    "list",
    "controls",
    "keys",
    "print",
)


def _joined(paths: Iterable[str]) -> Markup:
    return Markup("\n".join(files(__name__).joinpath(path).read_text("utf-8") for path in paths))


def _policy_hash(source: str) -> Markup:
    return Markup(f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'")


def _shown(value: object) -> object:
    return value if isinstance(value, Markup) else printable(str(value))


def render_several(reports: Sequence[Report]) -> str:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        change_titles=diff_summary.TITLES,
        charts=charts,
        counted=counted,
        not_covered=not_covered_text,
        parity=parity_rows,
        view=view,
        wording=wording,
    )
    compared = SideBySide(reports)
    style = _joined(f"styles/{name}.css" for name in _STYLES)
    script = _joined(f"scripts/{name}.js" for name in _SCRIPTS)
    return environment.get_template("page.html").render(
        compared=compared,
        reports=reports,
        style=style,
        script=script,
        style_hash=_policy_hash(style),
        script_hash=_policy_hash(script),
        # With no `<` in it, no text can end the element that holds it.
        data=Markup(dump_json(result_data(compared)).replace("<", "\\u003c")),
    )


def render(report: Report) -> str:
    return render_several([report])
