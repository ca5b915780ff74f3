"""MkDocs hooks that add the pages which are not Markdown files in docs/.

Links are written for a git host, and are pointed at these pages here.
"""

import base64
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import nbclient
import nbformat
from mkdocs.structure.files import File

DOCS = Path(__file__).parents[1].resolve()
README, CHANGELOG, TOUR = (
    DOCS.parent / "README.md",
    DOCS.parent / "CHANGELOG.md",
    DOCS / "tour.ipynb",
)
PAGES = {README: "index.md", CHANGELOG: "changelog.md", TOUR: "tour.md"}
SOURCES = {page: source for source, page in PAGES.items()}
INDEX = DOCS / "functions.md"
RULES = "The [shared rules](reference.md) cover types, segments, groups and missing values."

LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
NAME = re.compile(r"(?<!\[)`(\w+)`")


class Family(NamedTuple):
    """A section of functions.md."""

    title: str
    introduction: str
    names: list[str]


def families() -> Iterator[Family]:
    for section in INDEX.read_text("utf-8").split("\n## ")[1:]:
        title, _, text = section.partition("\n")
        first_column = " ".join(re.findall(r"^\|[^|]*", text, re.MULTILINE))
        yield Family(title, text.partition("|")[0].strip(), NAME.findall(first_column))


def on_config(config):
    reference = next(part["Reference"] for part in config.nav if "Reference" in part)
    entry = next(entry for entry in reference if "Functions" in entry)
    entry["Functions"] = [{"Overview": "functions.md"}] + [
        {title: [{name: f"functions/{name}.md"} for name in names]}
        for title, _, names in families()
    ]


def on_files(files, config):
    contents = {PAGES[source]: source.read_text("utf-8") for source in (README, CHANGELOG)}
    for _, introduction, names in families():
        footer = f"---\n\n{introduction} {RULES}\n{{ data-search-exclude }}"
        contents |= {f"functions/{name}.md": f"::: ascan.{name}\n\n{footer}" for name in names}
    contents |= run_notebook()
    for uri, content in contents.items():
        files.append(File.generated(config, uri, content=content))


def on_page_markdown(markdown, page, **_):
    uri = page.file.src_uri
    source = INDEX if uri.startswith("functions/") else SOURCES.get(uri, DOCS / uri)

    def relink(link: re.Match[str]) -> str:
        target = (source.parent / link[0]).resolve()
        target = DOCS / PAGES.get(target, target)
        return Path(os.path.relpath(target, (DOCS / uri).parent)).as_posix()

    markdown = LINK.sub(relink, markdown)
    if uri in ("functions.md", "reference.md"):
        names = {name for family in families() for name in family.names}
        markdown = NAME.sub(
            lambda m: f"[{m[0]}](functions/{m[1]}.md)" if m[1] in names else m[0], markdown
        )
    return markdown


def run_notebook() -> dict[str, str | bytes]:
    """The tour's page and its plots."""
    notebook = nbformat.read(TOUR, as_version=4)
    nbclient.NotebookClient(notebook, timeout=200).execute()
    plots: dict[str, bytes] = {}

    def blocks() -> Iterator[str]:
        for cell in notebook.cells:
            yield cell.source if cell.cell_type == "markdown" else f"```python\n{cell.source}\n```"
            for output in cell.get("outputs", ()):
                data = output.get("data") or {"text/plain": output.text}
                if "image/png" in data:
                    uri = f"tour/{len(plots) + 1}.png"
                    plots[uri] = base64.b64decode(data["image/png"])
                    yield f"![The plot that the code above draws]({uri})"
                else:
                    yield f"```text\n{data['text/plain'].rstrip()}\n```"

    return {PAGES[TOUR]: "\n\n".join(blocks()), **plots}
