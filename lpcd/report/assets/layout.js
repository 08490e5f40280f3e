// Where the discs lie. D3's simulation is seeded, so the same result always gives the same picture.
function layOutNodes(aspect) {
  const busiest = discs[0].degree;
  const spacing = 13;
  for (const node of discs) node.r = 3 + 7 * (node.degree / Math.max(busiest, 16)) ** 0.7;

  // Communities are placed first, as circles with room for their members; the members then settle around them.
  const groups = d3.rollup(discs, (members) => ({ r: spacing * Math.sqrt(members.length) + 10 }), (node) => node.community);
  const crossing = ties.filter((tie) => tie.source.community !== tie.target.community);
  const ends = (tie) => d3.sort([tie.source.community, tie.target.community]);
  const between = d3
    .flatRollup(crossing, (list) => list.length, (tie) => ends(tie)[0], (tie) => ends(tie)[1])
    .map(([source, target, count]) => ({ source: groups.get(source), target: groups.get(target), count }));
  placeCircles([...groups.values()], between, aspect, 10);

  const seats = new Map();
  for (const node of discs) {
    const seat = seats.get(node.community) ?? 0;
    seats.set(node.community, seat + 1);
    const [centre, radius, angle] = [groups.get(node.community), spacing * Math.sqrt(seat + 0.5), seat * 2.39996];
    Object.assign(node, { x: centre.x + radius * Math.cos(angle), y: centre.y + radius * Math.sin(angle) });
  }
  const pull = (tie) =>
    (tie.source.community === tie.target.community ? 0.5 : 0.035) / Math.min(tie.source.degree, tie.target.degree);
  const ticks = discs.length > 1000 ? 100 : 250;
  d3.forceSimulation(discs)
    .alphaDecay(1 - 0.01 ** (1 / ticks))
    .force("ties", d3.forceLink(ties).distance(36).strength(pull))
    .force("apart", d3.forceManyBody().strength(-42).distanceMax(90).theta(1.1))
    .force("room", d3.forceCollide((node) => node.r + 4))
    .force("x", d3.forceX((node) => groups.get(node.community).x).strength(0.13))
    .force("y", d3.forceY((node) => groups.get(node.community).y).strength(0.13))
    .stop()
    .tick(ticks);
}

function layOutCommunities(aspect) {
  const largest = d3.max(discs, (disc) => disc.size);
  for (const disc of discs) disc.r = Math.max(3, 46 * Math.sqrt(disc.size / largest));
  placeCircles(discs, ties, aspect, 6 + d3.median(discs, (disc) => disc.r) / 3);
}

// Circles attract by their number of edges, and never overlap.
function placeCircles(circles, links, aspect, gap) {
  const total = new Map();
  for (const { source, target, count } of links) {
    for (const end of [source, target]) total.set(end, (total.get(end) ?? 0) + count);
  }
  const share = (link) => link.count / Math.sqrt(total.get(link.source) * total.get(link.target));
  const simulation = d3
    .forceSimulation(circles)
    .force("links", d3.forceLink(links).distance((link) => link.source.r + link.target.r + 2 * gap).strength(share))
    .force("apart", d3.forceManyBody().strength((circle) => -4 * circle.r))
    .force("x", d3.forceX().strength(0.08 / Math.sqrt(aspect)))
    .force("y", d3.forceY().strength(0.08 * Math.sqrt(aspect)))
    .stop();
  // Circles pass through each other at first, so that neighbours can find each other.
  simulation.tick(80).force("room", d3.forceCollide((circle) => circle.r + gap).iterations(3)).alpha(0.6).tick(240);
  fillCanvas(circles, aspect);
}

// Turn the layout to where it is widest, then pull it apart to the canvas's shape.
function fillCanvas(circles, aspect) {
  const turned = (angle) =>
    circles.map(({ x, y, r }) => ({
      x: x * Math.cos(angle) - y * Math.sin(angle),
      y: x * Math.sin(angle) + y * Math.cos(angle),
      r,
    }));
  const span = (points, axis) => d3.max(points, (p) => p[axis] + p.r) - d3.min(points, (p) => p[axis] - p.r);
  const size = (points) => Math.max(span(points, "x") / aspect, span(points, "y"));
  const best = d3.least(d3.range(0, Math.PI, Math.PI / 36).map(turned), size);
  const [wider, taller] = [(size(best) * aspect) / span(best, "x"), size(best) / span(best, "y")];
  circles.forEach((circle, at) => Object.assign(circle, { x: best[at].x * wider, y: best[at].y * taller }));
}
