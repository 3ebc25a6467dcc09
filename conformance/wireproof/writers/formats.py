"""Each format's file name. The module of that name has a `render(report)` that gives its text."""

FORMATS = {
    "html": "report.html",
    "markdown": "report.md",
    "junit": "junit.xml",
    "badge": "badge.svg",
}
# Text near the start of each format, which tells Wireproof's file from a user's of that name.
SIGNATURES = {
    "html": "· Wireproof</title>",
    "markdown": ": Wireproof on ",
    "junit": '<testsuites name="wireproof"',
    "badge": 'aria-label="wireproof: ',
}
