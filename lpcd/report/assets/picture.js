// The zoomable picture on a canvas.
const picture = (() => {
  const canvas = document.querySelector("canvas");
  const context = canvas.getContext("2d");
  const style = getComputedStyle(document.body);
  const size = () => [canvas.clientWidth || 900, canvas.clientHeight || 600];
  let view = d3.zoomIdentity;
  let focus = null;
  let frame = 0;
  let untouched = true;

  (data.byNode ? layOutNodes : layOutCommunities)(Math.min(1.8, Math.max(0.6, size()[0] / size()[1])));

  const marks = [
    { pairs: spurious, box: "#show-spurious", colour: style.getPropertyValue("--suspect"), dash: [], margin: 2 },
    { pairs: missing, box: "#show-missing", colour: style.getPropertyValue("--predicted"), dash: [5, 3], margin: 4.5 },
  ].map((mark) => {
    const drawn = mark.pairs.map(({ source, target }) => ({ source: discOf(source), target: discOf(target) }));
    return { ...mark, pairs: drawn.filter((pair) => pair.source && pair.target) };
  });
  const within = (tie) => data.byNode && tie.source.community === tie.target.community;
  const tiesByColour = d3.group(ties, (tie) => (within(tie) ? colourOf(tie.source.community) : "#8a94a3"));
  const heaviest = d3.max(ties, (tie) => tie.count);
  const faintness = Math.min(0.5, Math.max(0.07, 14 / Math.sqrt(ties.length)));

  const zoom = d3.zoom().scaleExtent([0.02, 30]).on("zoom", (event) => {
    view = event.transform;
    untouched &&= !event.sourceEvent;
    redraw();
  });
  d3.select(canvas).call(zoom);

  const screenX = (disc) => view.applyX(disc.x);
  const screenY = (disc) => view.applyY(disc.y);
  // Nodes grow more slowly than the distances between them, so that zooming in makes room for names.
  const screenR = (disc) => Math.max(1.6, disc.r * (data.byNode && view.k > 1 ? view.k ** 0.55 : view.k));
  const isLit = (disc) => !focus || focus.discs.has(disc);
  const isLitTie = (tie) => !focus || focus.lights(tie);

  function stroke(pairs, colour, alpha, width, margin) {
    Object.assign(context, { strokeStyle: colour, globalAlpha: alpha, lineWidth: width });
    context.beginPath();
    for (const { source, target } of pairs) {
      if (source === target) {
        // An edge inside a community that is drawn as one disc becomes a ring around it.
        context.moveTo(screenX(source) + screenR(source) + margin, screenY(source));
        context.arc(screenX(source), screenY(source), screenR(source) + margin, 0, 2 * Math.PI);
      } else {
        const [dx, dy] = [screenX(target) - screenX(source), screenY(target) - screenY(source)];
        const [start, stop] = [source, target].map((disc) => screenR(disc) / Math.hypot(dx, dy));
        context.moveTo(screenX(source) + dx * start, screenY(source) + dy * start);
        context.lineTo(screenX(target) - dx * stop, screenY(target) - dy * stop);
      }
    }
    context.stroke();
  }

  function drawTies() {
    for (const [colour, list] of tiesByColour) {
      const alpha = (within(list[0]) ? 1 : data.byNode ? 0.55 : 0.65) * faintness;
      if (focus) stroke(list, colour, alpha / 5, 1);
      const byWidth = d3.group(list.filter(isLitTie), (tie) => Math.ceil(((discs.length > 60 ? 2 : 5) * tie.count) / heaviest));
      for (const [width, lit] of byWidth) stroke(lit, colour, focus ? 0.55 : alpha, data.byNode ? 1 : width);
    }
  }

  function drawMark({ pairs, box, colour, dash, margin }, alpha) {
    if (!document.querySelector(box).checked) return;
    context.setLineDash(dash);
    stroke(pairs.filter(isLitTie), colour, pairs.length > 40 && !focus ? alpha : 0.9, 1.3, margin);
    context.setLineDash([]);
  }

  function circle(disc, radius, fill) {
    context.beginPath();
    context.arc(screenX(disc), screenY(disc), radius, 0, 2 * Math.PI);
    context.fillStyle = fill;
    context.fill();
  }

  function drawDiscs() {
    for (const disc of d3.reverse(discs)) {
      const radius = screenR(disc);
      context.globalAlpha = isLit(disc) ? 1 : 0.16;
      if (focus?.chosen.has(disc)) circle(disc, radius + 3.5, style.color);
      circle(disc, radius + Math.min(1.2, radius / 5), "#fff");
      circle(disc, radius, colourOf(disc.community));
      // A doubtful node is hollow. In a community, the hollow's area is its share of doubtful nodes.
      const hollow = disc.doubtful ? 0.6 : Math.min(0.9, Math.sqrt(disc.doubtfulNodes / disc.size));
      if (hollow) circle(disc, radius * hollow, "#fff");
    }
  }

  // Names go to the chosen nodes and then to the busiest, wherever there is room.
  function drawNames([width, height]) {
    const boxes = [];
    const room = discs.length <= 100 || focus ? 2 : 16;
    const most = Math.min(150, (width * height * Math.max(1, view.k) ** 2) / (focus ? 9000 : 28000));
    for (const node of new Set([...(focus?.chosen ?? []), ...discs.filter(isLit)])) {
      const [x, y] = [screenX(node), screenY(node) - screenR(node) - 4];
      if (x < 0 || x > width || y < 0 || y > height) continue;
      const text = node.id.length > 26 ? `${node.id.slice(0, 25)}…` : node.id;
      const half = context.measureText(text).width / 2;
      const touches = (box) => Math.abs(box.x - x) < box.half + half + room && Math.abs(box.y - y) < 12 + room;
      if (boxes.some(touches)) continue;
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
      if (boxes.push({ x, y, half }) >= most) break;
    }
  }

  function drawNumbers() {
    for (const disc of discs.filter((disc) => isLit(disc) && screenR(disc) > (focus || disc.community < 20 ? 8 : 17))) {
      context.strokeText(disc.community, screenX(disc), screenY(disc) + 4);
      context.fillText(disc.community, screenX(disc), screenY(disc) + 4);
    }
  }

  function redraw() {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      const [width, height] = size();
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      context.scale(devicePixelRatio, devicePixelRatio);
      drawTies();
      // Suspect edges are mostly long and would hide the discs; predicted ones are short and would hide behind them.
      drawMark(marks[0], 0.5);
      drawDiscs();
      drawMark(marks[1], 0.85);
      Object.assign(context, { font: `500 11.5px ${style.fontFamily}`, textAlign: "center", lineJoin: "round" });
      Object.assign(context, { globalAlpha: 1, lineWidth: 3.5, strokeStyle: "#fffffff0", fillStyle: style.color });
      (data.byNode ? drawNames : drawNumbers)([width, height]);
      canvas.dataset.zoom = view.k;
    });
  }

  function fit(shown, duration, closest = 3.2) {
    const [width, height] = size();
    const [left, right] = [d3.min(shown, (d) => d.x - d.r), d3.max(shown, (d) => d.x + d.r)];
    const [top, bottom] = [d3.min(shown, (d) => d.y - d.r), d3.max(shown, (d) => d.y + d.r)];
    const scale = Math.min(closest, (width - 90) / (right - left), (height - 110) / (bottom - top));
    const centred = d3.zoomIdentity.translate(width / 2, height / 2 + 24).scale(Math.max(scale, 0.02));
    const target = duration ? d3.select(canvas).transition().duration(duration) : d3.select(canvas);
    target.call(zoom.transform, centred.translate(-(left + right) / 2, -(top + bottom) / 2));
  }

  function discAt(event) {
    const [x, y] = d3.pointer(event, canvas);
    const gap = (disc) => Math.hypot(screenX(disc) - x, screenY(disc) - y) - screenR(disc);
    const nearest = d3.least(discs, gap);
    return gap(nearest) < 5 ? nearest : undefined;
  }

  // Light up some discs, with or without their neighbours, and dim the rest. With none, light up everything.
  function highlight(shown, { neighbours = false, travel = false } = {}) {
    const chosen = new Set(shown.filter(Boolean));
    const lights = (tie) =>
      neighbours ? chosen.has(tie.source) || chosen.has(tie.target) : chosen.has(tie.source) && chosen.has(tie.target);
    const lit = [ties, ...marks.map((mark) => mark.pairs)].flat().filter(lights);
    const all = new Set([...chosen, ...lit.flatMap((tie) => [tie.source, tie.target])]);
    focus = chosen.size ? { chosen: neighbours ? chosen : new Set(), discs: all, lights } : null;
    if (focus && travel) {
      untouched = false;
      fit([...all], 500, 2);
    }
    redraw();
  }

  const zoomBy = (factor) => {
    untouched = false;
    d3.select(canvas).transition().call(zoom.scaleBy, factor);
  };
  d3.select("#zoom-in").on("click", () => zoomBy(1.6));
  d3.select("#zoom-out").on("click", () => zoomBy(1 / 1.6));
  d3.select("#zoom-fit").on("click", () => fit(discs, 400));
  d3.selectAll(".legend input").on("change", redraw);
  new ResizeObserver(() => (untouched ? fit(discs) : redraw())).observe(canvas);

  const hidden = data.total.communities - discs.length;
  const largest = hidden ? `the ${whole(discs.length)} largest of ${whole(data.total.communities)} communities` : "a community each";
  d3.select("#caption").text(
    data.byNode ? "Colour is community, size is number of edges" : `Discs are ${largest}; grey lines are their strongest ties`,
  );
  if (!data.byNode) d3.select("#doubtful-key").text("Share of doubtful nodes");

  return { canvas, discAt, highlight };
})();
