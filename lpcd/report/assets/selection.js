// Choosing a node, a community or a pair: by pointing, by searching, or from a table.
function describe(title, community, lines) {
  const card = d3.select("#selection").attr("hidden", null).text("");
  const heading = card.append("h3");
  if (community !== undefined) appendDot(heading.node(), community);
  heading.append("span").text(title);
  card.selectAll("p").data(lines.filter(Boolean)).join("p").text((line) => line);
}

function partners(pairs, node, label) {
  const own = pairs.filter((pair) => pair.source === node || pair.target === node);
  const names = own.slice(0, 4).map((pair) => (pair.source === node ? pair.target : pair.source).id);
  return own.length && `${label}: ${names.join(", ")}${own.length > 4 ? ", …" : ""}`;
}

function selectNode(node, travel) {
  describe(node.id, node.community, [
    node.degree ? `Community ${node.community}, ${counted(node.degree, "edge")}` : "No edge, so not in the picture",
    node.confidence !== undefined && `Confidence ${percent(node.confidence)}${node.doubtful ? ": doubtful" : ""}`,
    partners(missing, node, "Predicted edges"),
    partners(spurious, node, "Suspect edges"),
  ]);
  picture.highlight([discOf(node)], { neighbours: true, travel });
}

function selectCommunity(group, travel) {
  describe(`Community ${group.community}`, group.community, [
    `${counted(group.size, "node")}; ${percent(group.inside)} of their ties stay inside`,
    group.confidence !== undefined && `Confidence ${percent(group.confidence)}; ${whole(group.doubtfulNodes)} doubtful`,
    `Busiest: ${group.hubs.join(", ")}`,
  ]);
  picture.highlight(discs.filter((disc) => disc.community === group.community), { neighbours: !data.byNode, travel });
}

function selectPair(pair, kind) {
  describe(`${pair.source.id} – ${pair.target.id}`, undefined, [`${kind} edge, rank ${pair.rank}, score ${pair.score}`]);
  picture.highlight([discOf(pair.source), discOf(pair.target)], { neighbours: true, travel: true });
}

function clearSelection() {
  d3.selectAll("#selection, #matches").attr("hidden", "");
  picture.highlight([]);
}

const unlisted = data.total.nodes - nodes.length;
const UNLISTED = `This page lists ${whole(nodes.length)} of ${whole(data.total.nodes)} nodes, the busiest first. communities.csv has all.`;
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const contains = (node, foldedText) => (node.folded ??= folded(node.id)).includes(foldedText);

function search(text) {
  const wanted = folded(text);
  const found = text ? nodes.filter((node) => contains(node, wanted)) : [];
  const closeness = (node) => (node.id === text ? 0 : node.folded === wanted ? 1 : node.folded.startsWith(wanted) ? 2 : 3);
  const best = d3.sort(found, closeness).slice(0, 8);
  const list = d3.select("#matches").attr("hidden", text ? null : "").text("");
  const choices = list.selectAll("li").data(best).join("li").append("button");
  choices.each((node, at, buttons) => appendDot(buttons[at], node.community)).append("span").text((node) => node.id);
  choices.on("click", (_, node) => {
    list.attr("hidden", "");
    selectNode(node, true);
  });
  const remark = [!found.length && "No id matches.", found.length > 8 && `${whole(found.length - 8)} more match.`, unlisted && UNLISTED];
  if (remark.some(Boolean)) list.append("li").append("p").text(remark.filter(Boolean).join(" "));
}

d3.select("#search")
  .on("input", (event) => search(event.target.value.trim()))
  .on("keydown", (event) => event.key === "Enter" && document.querySelector("#matches button")?.click());
d3.select(document).on("keydown", (event) => event.key === "Escape" && clearSelection());
d3.select(picture.canvas)
  .on("click", (event) => {
    const disc = picture.discAt(event);
    if (disc) (data.byNode ? selectNode : selectCommunity)(disc, false);
    else clearSelection();
  })
  .on("pointermove pointerleave", (event) => {
    const disc = event.type === "pointermove" ? picture.discAt(event) : undefined;
    const tooltip = d3.select("#tooltip").attr("hidden", disc ? null : "");
    picture.canvas.style.cursor = disc ? "pointer" : "";
    if (!disc) return;
    tooltip.text(data.byNode ? disc.id : `Community ${disc.community}: ${counted(disc.size, "node")}`);
    const left = Math.min(event.offsetX + 12, picture.canvas.clientWidth - tooltip.node().offsetWidth - 8);
    tooltip.style("left", `${left}px`).style("top", `${event.offsetY + 14}px`);
  });
