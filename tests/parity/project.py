"""A service under test, in a repository of its own."""

import json


class Project:
    """A copy of an example in a repository of its own, to edit and to judge."""

    def __init__(self, cli, repository):
        self.cli, self.repository, self.folder = cli, repository, cli.folder
        self.sha = repository.commit()

    def replace(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def edit(self, name, change):
        document = json.loads((self.folder / name).read_text())
        change(document)
        (self.folder / name).write_text(json.dumps(document))

    def configure(self, text):
        with (self.folder / "wireproof.toml").open("a") as stream:
            stream.write(text + "\n")

    def judge(self, *words, **options):
        self.sha = self.repository.commit()
        return self.cli("parity", *words, **options)
