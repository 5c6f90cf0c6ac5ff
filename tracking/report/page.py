"""The report's files, by their paths within the sweep's folder."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..comparison import rank
from ..folder import Folder


def build(folder: Folder) -> dict[str, str]:
    manifest, results = folder.read()
    loader = PackageLoader(__package__)
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("report.html")
    return {"report.html": page.render(manifest=manifest, rankings=rank(manifest, results))}
