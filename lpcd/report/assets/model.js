// The findings as objects. Ids are users' text: they reach the page only through textContent and fillText.
const data = JSON.parse(document.getElementById("data").textContent);

const PALETTE = [
  "#4c78c8", "#f0913a", "#8e62c4", "#35aeb8", "#e277b0", "#86b543", "#e0bb2f", "#9a6b4f", "#2e4d7b", "#8793a3",
  "#a03a6e", "#7fc0ee", "#5f7a2a", "#f2a795", "#bda6e8", "#1f6f78", "#b8651b", "#7fd1ae", "#5a3b8c", "#c2b280",
];
const NO_COMMUNITY = "#c3c9d2";
const whole = d3.format(",");
const percent = (share) => (share == null ? "" : `${Math.floor(share * 100 + 1e-9)}%`);
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function colourOf(community) {
  if (community >= data.total.communities) return NO_COMMUNITY;
  // Past the palette, the golden angle keeps successive hues apart.
  return PALETTE[community] ?? d3.hcl((community * 137.508) % 360, 38, 58 + 7 * (community % 3)).formatHex();
}

const nodes = data.nodes.id.map((id, at) => {
  const confidence = data.nodes.degree[at] ? data.nodes.confidence?.[at] : undefined;
  const [community, degree] = [data.nodes.community[at], data.nodes.degree[at]];
  return { id, community, degree, confidence, doubtful: confidence < data.doubtfulBelow };
});

const communities = data.communities.size.map((size, community) => ({
  community,
  size,
  inside: data.communities.inside[community],
  confidence: data.communities.confidence?.[community],
  doubtfulNodes: data.communities.doubtful[community],
  hubs: [],
}));
for (const at of data.hubs) communities[nodes[at].community].hubs.push(nodes[at].id);

const pairsOf = (list, items) =>
  list.source.map((source, at) => ({
    source: items[source],
    target: items[list.target[at]],
    score: list.score?.[at],
    count: list.count?.[at] ?? 1,
    rank: at + 1,
  }));
const missing = pairsOf(data.missing, nodes);
const spurious = pairsOf(data.spurious, nodes);

// A disc is a node or, in a large graph, a community.
const discs = data.byNode ? nodes.filter((node) => node.degree) : communities.slice(0, data.drawnCommunities);
const ties = pairsOf(data.edges, data.byNode ? nodes : communities);
const discOf = (node) => (data.byNode ? (node.degree ? node : undefined) : discs[node.community]);

function appendDot(element, community) {
  d3.select(element).append("i").attr("class", "dot").style("background", colourOf(community));
}
