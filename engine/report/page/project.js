// One project: its figures and its tabs.

const TABS = {
  requirements: { title: "Requirements", draw: requirementsTab },
  spec: { title: "Spec", draw: specTab },
  trends: { title: "Trends", draw: trendsTab },
  questions: { title: "Open questions", draw: questionsTab, size: (project) => project.tally.ambiguous },
  runs: { title: "Runs", draw: runsTab },
};

function summarise(project) {
  project.tally = Object.fromEntries(NAMES.map((name) => [name, 0]));
  project.requirements.forEach((each, index) => {
    each.number = index;
    each.state = each.verdict ?? "unchecked";
    const tests = each.tests.map((test) => test.id);
    each.searched = [each.id, each.spec, each.text, each.state, each.reason, each.why, each.targets, tests].join(" ").toLowerCase();
    project.tally[each.state]++;
  });
  project.stale = project.requirements.filter((each) => each.test_state === "stale").length;
  project.unknown = project.requirements.filter((each) => (each.test_state ?? "unknown") === "unknown").length;
  project.regressions = project.requirements.filter((each) => each.regressed_from).length;
}

function costInWords(spending) {
  const cost = sum(spending, "dollars");
  if (!sum(spending, "unpriced")) return dollars(cost);
  return cost ? `over ${dollars(cost)}` : "unknown";
}

// `link` gives the address of a part of the one project, if there is just one.
function tiles(projects, link = () => undefined) {
  const tally = (name) => projects.reduce((all, each) => all + each.tally[name], 0);
  const all = projects.reduce((size, each) => size + each.requirements.length, 0);
  const spending = projects.flatMap((each) => each.spending);
  const alert = (label, size, note, tone, where) => tile(label, number(size), note, size ? { tone, href: link(where) } : {});
  const unknown = sum(projects, "unknown");
  const share = `of ${count(all, "requirement")}${tally("passing") ? `; ${number(tally("passing"))} passing` : ""}`;
  return h(
    ".tiles",
    alert("Verified", tally("verified"), share, "verified", { only: "verified" }),
    alert("Violated", tally("violated"), count(sum(projects, "regressions"), "regression"), "violated", { only: "violated" }),
    alert("Open questions", tally("ambiguous"), "for the author", "ambiguous", { tab: "questions" }),
    alert("Stale tests", sum(projects, "stale"), unknown ? `and ${number(unknown)} not known` : "behind the spec", "unproven", { only: "stale" }),
    tile("Model cost", costInWords(spending), `${compact(sum(spending, "tokens"))} tokens in all`, { href: link({ tab: "trends" }) }),
  );
}

function projectView(project, tab, route) {
  const link = (fields) => address({ project: project.name, ...fields });
  const run = project.runs.find((each) => each.is_on_branch);
  const about = [
    count(project.specs.length, "spec"),
    project.history?.branch && `branch ${project.history.branch}`,
    run ? `last run ${when(run.at)}` : some(project.runs) ? "no verdict on this branch" : "never run",
    run?.commit && `at ${shortCommit(run.commit)}`,
    project.history?.is_complete === false && "its git history is incomplete",
  ];
  const tabLink = ([name, { title, size }]) =>
    h("a", { href: link({ tab: name }), "aria-current": name === tab && "page" }, title, size?.(project) > 0 && h("b", size(project)));
  return [
    h("h1", project.name),
    h("p.quiet", about.filter(Boolean).join(" · ")),
    run?.status === "failed" && h("p.card.notice", h("b.alarm", "The last run failed. "), run.error),
    tiles([project], link),
    verdictBar(project.tally),
    h("nav.tabs", Object.entries(TABS).map(tabLink)),
    TABS[tab].draw(project, route),
  ];
}

function specTab(project, route) {
  const spec = project.specs.find((each) => each.spec === route.get("spec")) ?? project.specs[0];
  if (!spec) return empty("No spec is on record.");
  const text = h("article.card.document");
  text.innerHTML = spec.html; // spec_html.py has escaped it
  const labelled = new Set();
  for (const part of text.querySelectorAll("[data-requirement]")) {
    const requirement = project.requirements[part.dataset.requirement];
    part.classList.add(requirement.state);
    if (labelled.has(requirement)) continue;
    labelled.add(requirement);
    const badge = h("a.badge", { href: addressOf(project, requirement, "spec"), title: requirement.id }, pill(requirement.state));
    (part.tagName === "TR" ? part.lastElementChild : part).prepend(badge);
  }
  text.addEventListener("click", ({ target }) => {
    const requirement = project.requirements[target.closest("[data-requirement]")?.dataset.requirement];
    if (requirement && getSelection().isCollapsed) location.hash = addressOf(project, requirement, "spec");
  });
  const onchange = ({ target }) => (location.hash = address({ project: project.name, tab: "spec", spec: target.value }));
  const options = project.specs.map((each) => h("option", { value: each.spec, selected: each === spec }, each.spec));
  return [h(".filters", options.length > 1 ? h("select", { "aria-label": "Spec", onchange }, options) : h("span.quiet", spec.spec)), text];
}

function trendsTab(project) {
  return h(".charts", verdictChart(project), driftChart(project), lagChart(project), costChart(project.spending, "role", ROLES, "role"));
}

function questionsTab(project) {
  const open = project.requirements.filter((each) => each.verdict === "ambiguous");
  const card = (each) =>
    h(
      "section.card.question",
      h("h3", h("a", { href: addressOf(project, each, "questions") }, each.id), h("span.quiet", ` ${each.spec}:${each.line}`)),
      h("blockquote.ambiguous", wording(each.text)),
      h("p", h("strong", each.why)),
      each.questions?.map(question),
    );
  return some(open) ? open.map(card) : empty("No requirement has an open question.");
}

const ENDINGS = { 0: ["verified", "done"], 1: ["violated", "found faults"], 2: ["unproven", "bad input"], 3: ["unproven", "inconclusive"] };

function ending({ status, exit_status: exit }) {
  if (status === "running") return h("span.pill.unchecked", "not finished");
  const [tone, words] = (status === "finished" && ENDINGS[exit]) || ["violated", "failed"];
  return h(`span.pill.${tone}`, { title: `Exit status ${exit}` }, words);
}

function runsTab({ runs }) {
  const agent = (run) => `Agent: ${run.agent_status} after ${count(run.attempts ?? 0, "attempt")}`;
  const row = (run) =>
    h(
      "tr",
      h("td.tight", when(run.at)),
      h("td", run.command),
      h("td", h("code", shortCommit(run.commit)), run.branch && ` on ${run.branch}`),
      h("td", ending(run)),
      h("td.wide", run.error, run.patch ? h("details", h("summary", agent(run)), diff(run.patch)) : run.agent_status && agent(run)),
      h("td.right", run.seconds !== undefined && `${number(Math.round(run.seconds))} s`),
      h("td.right", run.model_calls),
      h("td.right", run.tokens > 0 && compact(run.tokens)),
      h("td.right", run.tokens > 0 && (run.dollars === undefined ? "unknown" : dollars(run.dollars))),
    );
  const headings = ["Started", "Command", "Commit", "Result", "", ">Took", ">Calls", ">Tokens", ">Cost"];
  return some(runs) ? table(headings, runs.map(row)) : empty("No run is on record. Run specloop verify.");
}
