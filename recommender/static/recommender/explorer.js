const CELL = { w: 125, h: 66 };
const container = document.getElementById("graph");

if (container) {
  const colour = (name) => () => getComputedStyle(container).getPropertyValue(name).trim();
  const graph = cytoscape({
    container,
    elements: JSON.parse(document.getElementById("graph-elements").textContent),
    minZoom: 0.3,
    maxZoom: 3,
    style: [
      {
        selector: "node",
        style: {
          label: "data(label)",
          width: 14,
          height: 14,
          color: colour("--body-fg"),
          "background-color": colour("--body-quiet-color"),
          "font-size": 12,
          "text-wrap": "wrap",
          "text-max-width": CELL.w - 10,
          "text-outline-color": colour("--body-bg"),
          "text-outline-width": 2,
        },
      },
      { selector: "node[?member]", style: { "background-color": colour("--link-fg") } },
      { selector: "node[?focus]", style: { width: 26, height: 26, "font-weight": "bold" } },
      {
        selector: "edge",
        style: {
          width: (edge) => 0.7 + 3 * Math.abs(edge.data("weight")),
          opacity: 0.55,
          "curve-style": "bezier",
          "target-arrow-shape": "triangle",
        },
      },
      { selector: "edge[weight < 0]", style: { "line-color": "#d33", "target-arrow-color": "#d33" } },
    ],
  });

  // A force layout finds the shape. Snapping it to a grid then gives every title room of its own.
  let laidOutFor = 0;
  const layOut = () => {
    if (laidOutFor === container.clientWidth) return;
    laidOutFor = container.clientWidth;
    const columns = Math.max(Math.floor(laidOutFor / CELL.w), 4);
    const rows = Math.max(Math.ceil((1.35 * graph.nodes().length) / columns), 7);
    const boundingBox = { x1: 0, y1: 0, w: (columns - 1) * CELL.w, h: (rows - 1) * CELL.h };
    graph.resize().layout({ name: "cose", animate: false, boundingBox }).run();
    const cells = Array.from({ length: columns * rows }, (_, n) => {
      const row = Math.floor(n / columns);
      return { x: ((n % columns) + (row % 2) / 2) * CELL.w, y: row * CELL.h };
    });
    for (const node of graph.nodes().sort((a, b) => b.degree() - a.degree())) {
      const away = ({ x, y }) => Math.hypot(x - node.position("x"), y - node.position("y"));
      node.position(cells.sort((a, b) => away(a) - away(b)).shift());
    }
    graph.fit(10);
  };
  new ResizeObserver(layOut).observe(container);

  const repaint = () => graph.style().update();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  new MutationObserver(repaint).observe(document.documentElement, { attributeFilter: ["data-theme"] });

  graph.on("tap", "node", ({ target }) => {
    const query = new URLSearchParams(location.search);
    query.set("focus", target.id());
    location.assign(`?${query}`);
  });
}
