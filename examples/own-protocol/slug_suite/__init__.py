"""The suite in the `contract` folder, with a generated property on top."""

from pathlib import Path

from hypothesis import strategies

from wireproof import Context, Property, Suite


def _properties(_: Context) -> list[Property]:
    return [
        Property(
            id="slug/property/any-text",
            requirement="slug.words",
            ops=("slug.slugify",),
            strategy=lambda: strategies.text("aZ9 _-\u00e9", max_size=8),
            cases=lambda text: [SUITE.case("slug.slugify", text)],
        )
    ]


SUITE: Suite = Suite(
    data=Path(__file__).with_name("contract"),
    code=Path(__file__).parent,
    reference="slug_suite.reference",
    extra_checks=_properties,
)
