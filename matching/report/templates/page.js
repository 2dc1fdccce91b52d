const { charts, explorer } = JSON.parse(document.getElementById("embedded").textContent);
const slider = document.getElementById("threshold");

function written(figure, value) {
  if (value === null) return "–";
  if (figure.includes("_")) return value.toLocaleString("en");
  return (100 * (value === 1 ? 1 : Math.min(value, 0.999))).toFixed(1);
}

function explore(at) {
  const threshold = explorer.thresholds[at];
  const { recall, precision } = explorer.test[at];
  slider.value = at;
  slider.setAttribute("aria-valuetext", threshold);
  document.getElementById("threshold-value").textContent = threshold;
  for (const cell of document.querySelectorAll("[data-figure]")) {
    const { sample, figure } = cell.dataset;
    cell.textContent = written(figure, explorer[sample][at][figure]);
  }
  Plotly.restyle("chart-precision-recall", { x: [[recall]], y: [[precision]] }, 2);
  Plotly.relayout("chart-by-threshold", { "shapes[0].x0": threshold, "shapes[0].x1": threshold });
}

for (const [name, { data, layout }] of Object.entries(charts)) {
  document.getElementById(`chart-${name}`).style.height = `${layout.height}px`;
  Plotly.newPlot(`chart-${name}`, data, { ...layout, dragmode: false }, { displayModeBar: false, responsive: true });
}
slider.addEventListener("input", () => explore(slider.valueAsNumber));
document.getElementById("threshold-reset").addEventListener("click", () => explore(explorer.own));
explore(explorer.own);
