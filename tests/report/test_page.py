"""The report, in headless Chromium wherever a claim is about what a reader sees."""

import os
import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import lpcd
from lpcd.data.edges import from_edges
from lpcd.report.findings import Findings
from lpcd.report.page import report_page
from tests.helpers import ODD_GRAPHS, planted

HOSTILE = ["</script><script>window.ran=1</script>", "<img src=x onerror='window.ran=1'>", "{{ 1/0 }}", "Zoë<!--"]
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
PAINTED = """(canvas, [red, green, blue]) => {
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  let count = 0;
  for (let at = 0; at < pixels.length; at += 4) {
    const gap = Math.abs(pixels[at] - red) + Math.abs(pixels[at + 1] - green) + Math.abs(pixels[at + 2] - blue);
    count += pixels[at + 3] > 120 && gap < 24;
  }
  return count;
}"""
FIRST, SECOND, PREDICTED, SUSPECT = [76, 120, 200], [240, 145, 58], [6, 122, 85], [217, 38, 56]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH, and CHROMIUM is not set")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page offline. Any error, and any request but for the page itself, fails the test."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1280, "height": 800}), []
    page, path = context.new_page(), tmp_path / "report.html"
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: None if request.url == path.as_uri() else faults.append(request.url))

    def visit(html):
        path.write_bytes(html.encode())
        page.goto(path.as_uri())
        frame = page.frames[-1]
        frame.wait_for_selector("canvas[data-zoom]")
        return frame

    yield visit
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def result():
    graph = nx.relabel_nodes(planted()[0], lambda node: HOSTILE[node] if node < len(HOSTILE) else f"n{node}")
    return lpcd.detect(graph, "leiden")


@pytest.fixture(scope="module")
def findings(result):
    return replace(result.findings(), confidence=np.linspace(0.4, 1, 36))


def large(nodes, prefix, size=100):
    """Rings of ``size`` nodes, each with one edge to the next ring."""
    node = np.arange(nodes)
    source = np.concatenate([node, node, node[:-size:size]])
    target = np.concatenate([*(node - node % size + (node + step) % size for step in (1, 2)), node[size::size]])
    graph = from_edges(pd.Index([f"{prefix}{at}" for at in node]), source, target)
    pairs = pd.DataFrame({"source": graph.nodes[[0, 1]], "target": graph.nodes[[5, size + 7]], "score": 0.5})
    confidence = np.where(node % 10, 0.99, 0.5)
    return Findings(
        graph=graph,
        labels=node // size,
        confidence=confidence,
        missing=pairs,
        spurious=pairs,
        top=2,
        settings={"name": "x"},
    )


def painted(page, colour):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator("canvas").evaluate(PAINTED, colour)


def column(page, number):
    return page.locator(f"tbody td:nth-child({number})").all_text_contents()


def test_the_picture_shows_communities_and_marks_and_zooms(visit, findings):
    page = visit(report_page(findings, "Test"))
    assert all(painted(page, colour) > 30 for colour in (FIRST, SECOND, PREDICTED, SUSPECT))
    page.uncheck("#show-spurious")
    assert painted(page, SUSPECT) == 0
    before = page.get_attribute("canvas", "data-zoom")
    page.click("#zoom-in")
    page.wait_for_selector(f"canvas:not([data-zoom='{before}'])")
    assert float(page.get_attribute("canvas", "data-zoom")) > float(before)


def test_doubtful_nodes_are_hollow(visit, findings):
    sure, unsure = (
        painted(visit(report_page(replace(findings, confidence=np.full(36, c)), "")), FIRST) for c in (1, 0.5)
    )
    assert unsure < 0.8 * sure


def test_ids_stay_text_and_can_be_found(visit, findings):
    page = visit(report_page(findings, HOSTILE[1]))
    for node in HOSTILE:
        page.fill("#search", node.upper().replace("Ë", "E"))
        page.press("#search", "Enter")
        assert page.text_content("#selection h3") == node
    assert "doubtful" in page.text_content("#selection")
    assert (page.text_content("h1"), page.locator("img").count(), page.evaluate("window.ran")) == (HOSTILE[1], 0, None)


def test_tables_sort_filter_and_select(visit, findings):
    page = visit(report_page(findings, "Test"))
    page.click("#tabs >> text=Nodes")
    page.click("th >> text=Confidence")
    ids = list(findings.graph.nodes)
    assert column(page, 1) == ids[:15]
    page.click("th >> text=Confidence")
    assert column(page, 1) == ids[:-16:-1]
    page.click("#next")
    assert column(page, 1)[0] == ids[20]
    page.fill("#filter", "n1")
    assert sorted(column(page, 1)) == [f"n{node}" for node in range(10, 20)]
    page.fill("#filter", "")
    page.click("#tabs >> text=Predicted edges")
    assert column(page, 2) == findings.missing.source.tolist()
    page.click("tbody tr")
    assert "Predicted edge, rank 1" in page.text_content("#selection")


def test_a_large_graph_is_drawn_as_its_communities(visit):
    page = visit(report_page(large(5000, "v"), "Large"))
    assert "a community each" in page.text_content("#caption")
    assert painted(page, FIRST) > 100
    page.fill("#search", "v4321")
    page.press("#search", "Enter")
    assert "Community 43" in page.text_content("#selection")


def test_the_file_stays_under_ten_megabytes():
    assert len(report_page(large(40_000, "<é" * 60, size=10), "Large").encode()) < 10**7


def test_a_notebook_shows_the_same_picture(visit, result):
    assert painted(visit(result._repr_html_()), FIRST) > 30


def test_odd_graphs_are_drawn(visit):
    for graph in [*ODD_GRAPHS.values(), nx.grid_2d_graph(3, 3)]:
        assert painted(visit(report_page(lpcd.detect(graph, "leiden").findings(), "Odd")), FIRST) > 30


@pytest.mark.parametrize(
    ("changes", "level", "words"),
    [
        ({"confidence": np.full(36, 0.95)}, "high", "95% of the nodes are placed right"),
        ({"confidence": np.repeat([0.5, 1], 18)}, "fair", "18 nodes are doubtful"),
        ({"confidence": np.full(36, 0.5)}, "low", "uncertain"),
        ({"confidence": None}, "unknown", "leiden gives no confidence"),
        ({"confidence": np.ones(36), "has_structure": False}, "low", "no evidence"),
        ({"graph": lpcd.as_graph(nx.cycle_graph(36))}, "low", "bipartite"),
    ],
)
def test_the_statement_of_trust(findings, changes, level, words):
    trust = replace(findings, **changes).trust
    assert trust.level == level
    assert words in " ".join([trust.headline, *trust.reasons])


def test_community_figures_agree_with_networkx(findings):
    graph = findings.graph.to_networkx()
    for community, row in findings.communities.iterrows():
        members = set(findings.graph.nodes[findings.labels == community])
        assert row["size"] == len(members)
        assert row.inside == pytest.approx(1 - nx.cut_size(graph, members) / nx.volume(graph, members))


def test_a_result_saves_its_report_once(result, tmp_path):
    result.save_report(tmp_path / "report.html", title="Mine")
    assert "<h1>Mine</h1>" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(lpcd.InputError, match="overwrite=True"):
        result.save_report(tmp_path / "report.html")
