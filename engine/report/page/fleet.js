// All projects side by side.

const MOST_FINDINGS = 12;

function fleetView(projects) {
  const worstFirst = projects.toSorted((a, b) => b.tally.violated - a.tally.violated || b.stale - a.stale);
  const headings = ["Project", "Verdicts", ">Verified", ">Violated", ">Questions", ">Stale", ">Cost", ">Last run"];
  const drift = projects.flatMap((each) => each.drift).sort((a, b) => a.at - b.at);
  return [
    h("h1", "Fleet"),
    h("p.quiet", count(projects.length, "project")),
    tiles(projects),
    table(headings, worstFirst.map(fleetRow)),
    h("p.key", NAMES.toReversed().map((name) => pill(name))),
    h(".charts", driftChart({ drift }), fleetCost(projects)),
    findings(worstFirst),
  ];
}

function fleetRow(project) {
  const { tally, runs: [run] } = project;
  const figure = (value, tone) => h("td.right", value ? h(`b.figure.${tone}`, number(value)) : h("span.quiet", "0"));
  return h(
    "tr",
    h("td.name", h("a", { href: address({ project: project.name }) }, project.name)),
    h("td.share", verdictBar(tally)),
    h("td.right", number(tally.verified), h("span.quiet", ` / ${number(project.requirements.length)}`)),
    figure(tally.violated, "violated"),
    figure(tally.ambiguous, "ambiguous"),
    figure(project.stale, "unproven"),
    h("td.right", costInWords(project.spending)),
    h("td.right", run && run.status !== "finished" && [ending(run), " "], run ? when(run.at) : "never"),
  );
}

// One from every project before a second from any, regressions first.
function findings(projects) {
  const all = projects.flatMap((project) =>
    project.requirements
      .filter((each) => each.verdict === "violated" && !each.accepted)
      .sort((a, b) => !a.regressed_from - !b.regressed_from)
      .map((each, turn) => ({ project, each, turn })),
  );
  all.sort((a, b) => a.turn - b.turn || !a.each.regressed_from - !b.each.regressed_from);
  const row = ({ project, each }) =>
    h(
      "tr",
      h("td.name", project.name),
      h("td.name", h("a", { href: addressOf(project, each) }, each.id)),
      h("td.wide", wording(each.text)),
      h("td.right", pill("violated", each.regressed_from ? "regression" : "violated")),
    );
  return (
    some(all) && [
      h("h2", "Violations", all.length > MOST_FINDINGS && h("span.quiet", ` ${MOST_FINDINGS} of ${number(all.length)}`)),
      table(["Project", "Id", "Requirement", ""], all.slice(0, MOST_FINDINGS).map(row)),
    ]
  );
}

function fleetCost(projects) {
  const spent = (project, field) => sum(project.spending, field);
  const dearest = projects.toSorted((a, b) => spent(b, "dollars") - spent(a, "dollars") || spent(b, "tokens") - spent(a, "tokens"));
  const names = dearest.slice(0, PALETTE.length - 1).map((each) => each.name);
  const spending = projects.flatMap(({ name, spending: rows }) =>
    rows.map((row) => ({ ...row, project: names.includes(name) ? name : "(others)" })),
  );
  return costChart(spending.sort((a, b) => a.at - b.at), "project", [...names, "(others)"], "project");
}
