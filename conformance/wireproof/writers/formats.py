"""Each format's file name. The module of that name has a `render(report)` that gives its text."""

FORMATS = {
    "html": "report.html",
    "markdown": "report.md",
    "junit": "junit.xml",
    "badge": "badge.svg",
}
