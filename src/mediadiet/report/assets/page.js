const PANEL = 210; // Pixels that one panel of a small multiple wants, with its axis.
const LARGEST_SQUARE = 860;
const drawn = new Map();

// The definitions are made for print; here each takes the width of its place on the page.
function fitted(spec, width) {
  if (spec.facet) {
    spec.columns = Math.max(2, Math.min(spec.usermeta.panels, Math.floor(width / PANEL)));
    const square = spec.spec.width === spec.spec.height;
    spec.spec.width = Math.floor((width - 60) / spec.columns) - 22;
    if (square) spec.spec.height = spec.spec.width;
  } else if (spec.usermeta?.square) {
    spec.width = Math.min(width, LARGEST_SQUARE);
    spec.height = spec.width - Math.min(spec.usermeta.labels ?? 0, 0.35 * spec.width);
  } else {
    spec.width = width;
  }
  spec.config.axis.labelLimit = Math.min(260, 0.38 * width);
  if (width < 420) spec.config.legend.columns = 2;
  return spec;
}

// A touch screen has no wheel, so buttons turn one.
function addZoomButtons(place) {
  for (const [sign, name, deltaY] of [["+", "Zoom in", -500], ["−", "Zoom out", 500]]) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: sign, title: name });
    button.onclick = () => {
      const area = place.querySelector("svg .background");
      const box = place.querySelector("svg").getBoundingClientRect();
      const centre = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
      area.dispatchEvent(new WheelEvent("wheel", { ...centre, deltaY, bubbles: true, cancelable: true }));
    };
    place.querySelector(".vega-bindings").append(button);
  }
}

async function draw() {
  const specs = JSON.parse(document.getElementById("specs").textContent);
  for (const place of document.querySelectorAll(".chart")) {
    const width = place.clientWidth;
    if (drawn.get(place)?.width === width) continue;
    drawn.get(place)?.chart.finalize();
    const spec = fitted(specs[place.dataset.name], width);
    const chart = await vegaEmbed(place, spec, { mode: "vega-lite", renderer: "svg", actions: false });
    if (spec.usermeta?.zooms) addZoomButtons(place);
    drawn.set(place, { width, chart });
  }
  document.body.dataset.ready = "true";
}

let drawing = draw();
addEventListener("resize", () => { drawing = drawing.then(draw); });
