"""The report as one HTML page that asks nothing of the network, and its picture for a notebook."""

import html
import json
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from lpcd.report.findings import Findings
from lpcd.report.payload import as_script_json, payload

# The room for the list of nodes. A notebook keeps its outputs, so its picture gets less.
_REPORT_NODE_BYTES, _NOTEBOOK_NODE_BYTES = 7_500_000, 500_000

_assets = PackageLoader("lpcd.report", "assets")
_templates = Environment(loader=_assets, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
_templates.filters["number"] = "{:,}".format
_templates.globals["asset"] = lambda name: _assets.get_source(_templates, name)[0]


def report_page(findings: Findings, title: str) -> str:
    """Build the whole report: the picture, how far to trust it, the tables and the run's details."""
    return _render(findings, title, _REPORT_NODE_BYTES, whole=True)


def notebook_picture(findings: Findings) -> str:
    """Build the report's picture in a frame, whose scripts cannot reach the notebook around it."""
    page = html.escape(_render(findings, "Communities", _NOTEBOOK_NODE_BYTES, whole=False))
    style = "width:100%;height:600px;border:1px solid #dde1e7;border-radius:12px"
    return f'<iframe title="Communities" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _render(findings: Findings, title: str, node_bytes: int, whole: bool) -> str:
    return _templates.get_template("report.html").render(
        title=title,
        whole=whole,
        findings=findings,
        settings={name: json.dumps(value, default=str).strip('"') for name, value in findings.settings.items()},
        version=version("lpcd"),
        data=as_script_json(payload(findings, node_bytes)),
    )
