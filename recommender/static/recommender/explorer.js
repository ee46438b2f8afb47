const container = document.getElementById("graph");

if (container) {
  const colour = (name) => getComputedStyle(container).getPropertyValue(name).trim();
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
          "text-max-width": 120,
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

  // Stretch the layout over the whole box, so that titles keep a readable size.
  let laidOutFor = 0;
  const layOut = () => {
    if (laidOutFor === container.clientWidth) return;
    laidOutFor = container.clientWidth;
    const boundingBox = { x1: 0, y1: 0, w: Math.max(laidOutFor - 140, 420), h: 520 };
    graph.resize().layout({ name: "cose", animate: false, boundingBox, padding: 10, nodeRepulsion: 2e5, gravity: 0.3 }).run();
  };
  new ResizeObserver(layOut).observe(container);

  graph.on("tap", "node", ({ target }) => {
    const query = new URLSearchParams(location.search);
    query.set("focus", target.id());
    location.assign(`?${query}`);
  });
}
