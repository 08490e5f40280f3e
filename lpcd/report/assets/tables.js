// The sortable tables, and the histogram of confidence.
(() => {
  const PAGE = 15;
  const hasConfidence = data.nodes.confidence !== null;
  const text = (title, value) => ({ title, value });
  const number = (title, value, show = whole) => ({ title, value, show, numeric: true });
  const community = (title, value) => ({ title, value, dotted: true });

  const pairTable = (title, rows, kind, remark) => ({
    title,
    rows,
    remark,
    columns: [
      { title: "Rank", value: (pair) => pair.rank },
      text("Source", (pair) => pair.source.id),
      text("Target", (pair) => pair.target.id),
      community("Source's community", (pair) => pair.source.community),
      community("Target's community", (pair) => pair.target.community),
      number("Score", (pair) => pair.score, d3.format(".3r")),
    ],
    nodesOf: (pair) => [pair.source, pair.target],
    select: (pair) => selectPair(pair, kind),
  });
  const members = d3.group(nodes, (node) => node.community);
  const tables = [
    {
      title: "Communities",
      rows: communities,
      remark: communities.length < data.total.communities ? `These are the ${whole(communities.length)} largest.` : "",
      columns: [
        community("Community", (group) => group.community),
        text("Busiest members", (group) => group.hubs.join(", ")),
        number("Nodes", (group) => group.size),
        number("Ties inside", (group) => group.inside, percent),
        hasConfidence && number("Confidence", (group) => group.confidence, percent),
        hasConfidence && number("Doubtful", (group) => group.doubtfulNodes),
      ],
      nodesOf: (group) => members.get(group.community),
      select: (group) => selectCommunity(group, true),
    },
    {
      title: "Nodes",
      rows: nodes,
      remark: unlisted ? UNLISTED : "",
      columns: [
        text("Node", (node) => node.id),
        community("Community", (node) => node.community),
        number("Edges", (node) => node.degree),
        hasConfidence && number("Confidence", (node) => node.confidence, percent),
      ],
      nodesOf: (node) => [node],
      select: (node) => selectNode(node, true),
    },
    pairTable("Predicted edges", missing, "Predicted", "Pairs that are not in the data, likeliest first."),
    pairTable("Suspect edges", spurious, "Suspect", "Edges in the data that fit it least, most suspect first."),
  ];

  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : (a ?? -1) - (b ?? -1));
  let [table, shown, page] = [tables[0], [], 0];

  function update(chosen) {
    table = chosen;
    const wanted = folded(document.getElementById("filter").value.trim());
    shown = table.rows.filter((row) => !wanted || table.nodesOf(row).some((node) => contains(node, wanted)));
    const { sortedBy, direction } = table;
    if (sortedBy) shown.sort((a, b) => direction * compare(sortedBy.value(a), sortedBy.value(b)));
    turnTo(0);
  }

  function sortBy(column) {
    table.direction = table.sortedBy === column ? -table.direction : 1;
    table.sortedBy = column;
    update(table);
  }

  function fillCell({ column, row }) {
    if (column.dotted) appendDot(this, column.value(row));
    this.append((column.show ?? String)(column.value(row)));
  }

  function turnTo(number) {
    page = number;
    const columns = table.columns.filter(Boolean);
    const rows = shown.slice(page * PAGE, (page + 1) * PAGE);
    d3.selectAll("#tabs button").attr("aria-selected", (other) => other === table);
    d3.select("thead tr")
      .selectAll("th")
      .data(columns)
      .join((enter) => enter.append("th").call((cell) => cell.append("button")))
      .classed("numeric", (column) => column.numeric)
      .attr("aria-sort", (column) => (column !== table.sortedBy ? null : table.direction > 0 ? "ascending" : "descending"))
      .select("button")
      .text((column) => column.title)
      .on("click", (_, column) => sortBy(column));
    d3.select("tbody")
      .text("")
      .selectAll("tr")
      .data(rows)
      .join("tr")
      .on("click", (_, row) => {
        table.select(row);
        document.getElementById("picture").scrollIntoView({ behavior: "smooth", block: "nearest" });
      })
      .selectAll("td")
      .data((row) => columns.map((column) => ({ column, row })))
      .join("td")
      .classed("numeric", ({ column }) => column.numeric)
      .each(fillCell);
    const range = `${whole(page * PAGE + 1)}–${whole(page * PAGE + rows.length)} of ${whole(shown.length)}`;
    d3.select("#range").text(rows.length ? range : "No rows");
    d3.select("#remark").text(`${table.remark} Click a row to see it in the picture.`);
    d3.select("#previous").property("disabled", page === 0);
    d3.select("#next").property("disabled", (page + 1) * PAGE >= shown.length);
  }

  d3.select("#tabs")
    .selectAll("button")
    .data(tables)
    .join("button")
    .attr("role", "tab")
    .text(({ title }) => title)
    .on("click", (_, chosen) => update(chosen));
  d3.select("#filter").on("input", () => update(table));
  d3.select("#previous").on("click", () => turnTo(page - 1));
  d3.select("#next").on("click", () => turnTo(page + 1));
  update(table);

  const tallest = d3.max(data.histogram);
  const lowerEdge = (bin) => bin / data.histogram.length;
  d3.select("#histogram")
    .selectAll("div")
    .data(data.histogram)
    .join("div")
    .classed("doubtful", (_, bin) => lowerEdge(bin) < data.doubtfulBelow)
    .attr("title", (count, bin) => `${percent(lowerEdge(bin))} to ${percent(lowerEdge(bin + 1))}: ${counted(count, "node")}`)
    .style("height", (count) => (count ? `max(2px, ${(100 * count) / tallest}%)` : 0));
})();
