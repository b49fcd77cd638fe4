// The map of verdicts: a row for each requirement, a column for each revision.

const ROWS_AT_A_TIME = 100;
const MAP_COLUMNS = 20;

function strip(project, { cells }, from) {
  const cell = (letter, index) => {
    const name = BY_LETTER[letter.toLowerCase()];
    const isReworded = letter !== letter.toLowerCase();
    const { number: place, commit, at } = project.revisions[from + index];
    const title = [`Revision ${place}`, commit?.slice(0, 7), when(at), name, isReworded && "reworded"];
    return h(
      `span.cell.${name}${isReworded ? ".reworded" : ""}`,
      { title: title.filter(Boolean).join(" · ") },
      name !== "unchecked" && VERDICTS[name].sign,
    );
  };
  return h("span.strip", [...cells.slice(from)].map(cell));
}

function requirementRow(project, requirement, from) {
  const isStale = requirement.test_state === "stale";
  return h(
    "a.row",
    { href: addressOf(project, requirement), "data-requirement": requirement.number },
    h("span.id", { title: requirement.id }, requirement.id),
    h(
      "span.text",
      h("span", wording(requirement.text)),
      h(
        "small.quiet",
        isStale && h("b.warning", `Tests ${lagInWords(requirement)} `),
        requirement.regressed_from && h("b.alarm", "Regression "),
        project.specs.length > 1 && `${requirement.spec} · `,
        requirement.why ?? (requirement.last_verdict ? "reworded since its last verdict" : `tests: ${requirement.test_state ?? "unknown"}`),
      ),
    ),
    strip(project, requirement, from),
    pill(requirement.state),
  );
}

function matching(project, { words, states, spec, isStale, order }) {
  const wanted = words.toLowerCase().split(/\s+/).filter(Boolean);
  const found = project.requirements.filter(
    (each) =>
      (!states.size || states.has(each.state)) &&
      (!spec || each.spec === spec) &&
      (!isStale || each.test_state === "stale") &&
      wanted.every((word) => each.searched.includes(word)),
  );
  return order === "spec" ? found : found.sort((a, b) => NAMES.indexOf(a.state) - NAMES.indexOf(b.state));
}

function mapHeading(project, from) {
  const column = ({ number: place, commit, at }) =>
    h("span.cell", { title: `${shortCommit(commit)} · ${when(at)}` }, h("span", commit?.slice(0, 7) ?? `#${place}`));
  const columns = h("span.strip", project.revisions.slice(from).map(column));
  return h(".row.heading", h("span", "Id"), h("span", "Requirement"), columns, h("span", "Latest"));
}

function filters(project, filter, refresh) {
  const set = (name) => (event) => {
    filter[name] = event.target.value;
    refresh();
  };
  const toggle = (content, isOn, flip) => {
    const onclick = ({ currentTarget: button }) => {
      flip();
      button.ariaPressed = button.ariaPressed !== "true";
      refresh();
    };
    return h("button.toggle", { type: "button", "aria-pressed": `${isOn}`, onclick }, content);
  };
  const state = (name) =>
    toggle(pill(name, `${number(project.tally[name])} ${name}`), filter.states.has(name), () => {
      if (!filter.states.delete(name)) filter.states.add(name);
    });
  const stale = h("span.pill.unproven", `${number(project.stale)} with stale tests`);
  const option = (value, text) => h("option", { value }, text);
  return h(
    ".filters",
    h("input", { id: "search", type: "search", placeholder: "Search  /", "aria-label": "Search", oninput: set("words") }),
    NAMES.filter((name) => project.tally[name]).map(state),
    project.stale > 0 && toggle(stale, filter.isStale, () => (filter.isStale = !filter.isStale)),
    h("span.gap"),
    project.specs.length > 1 &&
      h("select", { "aria-label": "Spec", onchange: set("spec") }, option("", "All specs"), project.specs.map(({ spec }) => option(spec, spec))),
    h("select", { "aria-label": "Order", onchange: set("order") }, option("worst", "Worst first"), option("spec", "Spec order")),
  );
}

function requirementsTab(project, route) {
  const only = route.get("only");
  const filter = { words: "", states: new Set(NAMES.filter((name) => name === only)), isStale: only === "stale" };
  const from = Math.max(0, project.revisions.length - MAP_COLUMNS);
  const rows = h(".rows");
  const tally = h("p.quiet", { id: "found", role: "status" });
  const more = h("button", { type: "button", onclick: extend }, "Show more");
  let found = [];

  function extend() {
    const next = found.slice(rows.childElementCount, rows.childElementCount + ROWS_AT_A_TIME);
    rows.append(...next.map((each) => requirementRow(project, each, from)));
    more.hidden = rows.childElementCount === found.length;
  }

  function refresh() {
    found = matching(project, filter);
    tally.textContent = `${number(found.length)} of ${count(project.requirements.length, "requirement")}`;
    rows.replaceChildren();
    extend();
  }

  refresh();
  new IntersectionObserver(([end]) => end.isIntersecting && extend(), { rootMargin: "600px" }).observe(more);
  const key = some(project.revisions) && h("p.quiet", "A column is a revision that was run, oldest first. A bar before a cell marks a new wording.");
  return [filters(project, filter, refresh), h(".line", tally, key), h(".card.map", mapHeading(project, from), rows), more];
}
