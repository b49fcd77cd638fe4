// Shows what the address asks for.

const page = document.getElementById("page");
const panel = document.getElementById("evidence");
const chooser = document.getElementById("projects");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let shown;
let closing;

function show() {
  const route = new URLSearchParams(location.hash.slice(1));
  const isAlone = DATA.projects.length === 1 && !route.has("fleet");
  const project = isAlone ? DATA.projects[0] : DATA.projects.find((each) => each.name === route.get("project"));
  const tab = Object.hasOwn(TABS, route.get("tab")) ? route.get("tab") : "requirements";
  const spec = tab === "spec" ? (route.get("spec") ?? project?.specs[0]?.spec) : undefined;
  const view = JSON.stringify([project?.name, tab, spec]);
  // Opening and closing the evidence keeps the filters and the place on the page.
  if (view !== shown || route.has("only")) {
    if (JSON.parse(shown ?? "[]")[0] !== project?.name) scrollTo(0, 0);
    shown = view;
    for (const plot of page.querySelectorAll(".plot")) window.Plotly?.purge(plot);
    page.replaceChildren(h("", project ? projectView(project, tab, route) : fleetView(DATA.projects)));
    chooser.selectedIndex = DATA.projects.indexOf(project) + 1;
    document.title = `${project?.name ?? "Fleet"} · specloop`;
    drawCharts();
  }
  closing = project && address({ project: project.name, tab, spec });
  showEvidence(project, project?.requirements.find((each) => each.spec === route.get("spec") && each.id === route.get("id")));
}

function showEvidence(project, requirement) {
  const before = [...page.querySelectorAll(".chosen")];
  for (const part of before) part.classList.remove("chosen");
  panel.hidden = !requirement;
  if (!requirement) return before[0]?.focus({ preventScroll: true });
  panel.replaceChildren(h("", evidence(project, requirement, closing)));
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
  for (const part of page.querySelectorAll(`[data-requirement="${requirement.number}"]`)) part.classList.add("chosen");
  page.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  drawCharts();
}

DATA.projects.forEach(summarise);
chooser.append(h("option", "All projects"), ...DATA.projects.map((each) => h("option", each.name)));
chooser.addEventListener("change", () => {
  const project = DATA.projects[chooser.selectedIndex - 1];
  location.hash = project ? address({ project: project.name }) : "#fleet";
});
document.getElementById("written").textContent = `Written ${when(DATA.written.at)} by specloop ${DATA.written.version}`;
document.getElementById("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
addEventListener("hashchange", show);
addEventListener("load", drawCharts);
addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "Escape" && !panel.hidden) location.hash = closing;
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
setTheme(prefersDark.matches);
show();
