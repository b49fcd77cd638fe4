// Turns what a test threw into what a person, a judge or an agent needs to know about it.
const { existsSync } = require("node:fs");
const path = require("node:path");
const { describe, isError, nameOf, tidy } = require("./describe.cjs");
const { isTestCode, order, ownPath, sourceOf } = require("./order.cjs");
const { assertionIn, statementAt } = require("./statements.cjs");

const TRACE_FRAMES = 5;
const EQUALITY = /^(resolves\.)?(toBe|toEqual|toStrictEqual)\(/;
const UNRESOLVED =
  /(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url|resolve entry for package)|Could not locate module) ['"]?([^'"\s]+)/;
// Transforms write an imported name as a member of its module.
const NOT_EXPORTED =
  /^(\(0\s*, [\w$.]+\)|_[\w$]*\.[\w$]+|\w+_\d+\.[\w$]+) is not a (function|constructor)|does not provide an export/;
const DENIED = new Set(["EROFS", "EACCES", "EPERM", "ENOSPC", "EAGAIN", "ENOMEM", "EMFILE", "EFBIG"]);
const CURE = "declare it in package.json, or add it with the `install` setting";

/** Outermost first. */
function framesOf(error) {
  const lines = String(error?.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at /.test(line));
  const places = lines.map((line) =>
    /((?:file:\/\/)?\/.*):(\d+):\d+\)?$/.exec(line.replace(/^.*? \((?=\/|file:)/, "")),
  );
  const frames = places.map((found) => found && { file: ownPath(found[1]), line: Number(found[2]) });
  return frames.filter((frame) => frame?.file).reverse();
}

function chain(error) {
  const errors = [error];
  for (const each of errors) {
    const inner = [each?.cause, ...(Array.isArray(each?.errors) ? each.errors : [])];
    errors.push(...inner.filter((one) => one && typeof one === "object" && !errors.includes(one)));
  }
  return errors;
}

const isAssertion = (error) =>
  /AssertionError/.test(`${error?.name} ${error?.constructor?.name}`) ||
  Boolean(error?.matcherResult) ||
  /^(expect[.(]|promise (resolved|rejected) |Snapshot .* mismatched|expected (number of assertions|any number of))/.test(
    error?.message ?? "",
  ) ||
  /\bat .*(__VITEST_EXTEND_ASSERTION__|Proxy\.expectWrapper)/.test(
    String(error?.stack).split("\n    at ").slice(0, 2).join(" at "),
  );

function resultsOf(error, message, matcher, statement) {
  const values = error.matcherResult ?? error;
  const show = error.isText ? String : describe;
  const received = /^(?:Received|Resolved to|Rejected to|Thrown|Error message)[\w ]*:\s+(.*)/m.exec(
    message,
  )?.[1];
  const isEquality = matcher
    ? EQUALITY.test(matcher)
    : /equal/i.test(error.operator ?? "") && !/^not/.test(error.operator);
  if (isEquality && "actual" in values) return [show(values.expected), show(values.actual)];
  if (/did not throw|to throw an error(, but it didn't)?$/.test(message))
    return [matcher ?? statement, "nothing was thrown"];
  const isPlain =
    values.actual !== undefined && !/^rejects|Called|Return|Length|Property|Snapshot/.test(matcher ?? "");
  return [matcher ?? statement, isPlain ? show(values.actual) : (received ?? message)];
}

/** A package that cannot be found is the environment's fault. A file or an alias may be the code's. */
function unresolved(specifier, message) {
  if (/^[./]/.test(specifier)) {
    const from = /(?:imported from|from|\bin) ['"]?([^'"\s]+\.\w+)/.exec(message)?.[1] ?? ".";
    const folder = path.dirname(
      path.resolve(existsSync(path.join(order.root, from)) ? order.root : ".", from),
    );
    const stem = path.relative(order.root, path.resolve(specifier.startsWith(".") ? folder : "/", specifier));
    return {
      gaps: ["", ".ts", ".js", ".json"].map((suffix) => ["file", stem.replace(/\.js$/, "") + suffix]),
    };
  }
  const name = /^(@[\w.-]+\/)?[\w.-]+/.exec(specifier)?.[0];
  if (!name || [".", "src", order.root].some((folder) => existsSync(`${folder}/${name}`))) return {};
  const isLinked = order.own_packages.includes(name);
  const unbuilt = `the package ${name} leads to a build, which the sandbox's copy lacks; alias it to its source in ${order.runner}'s settings`;
  return { environment: isLinked ? unbuilt : `the package ${name} is not installed; ${CURE}` };
}

function environmentOf(error) {
  const message = String(error?.message);
  if (DENIED.has(error?.code) && error.syscall) return `the sandbox may be the cause of ${describe(error)}`;
  if (/Could not locate the bindings file|did not initialize yet|\.node['"]/.test(message)) {
    return "a package's install script was not run; run it with the `install` setting, as in `npm rebuild NAME`";
  }
  if (
    /new snapshot was not written/i.test(message.replace(/\x1b\[[0-9;]*m/g, "")) ||
    (/^Snapshot .* mismatched/.test(message) && error.expected === undefined)
  ) {
    return "its snapshot is not stored; run the test yourself, and commit the snapshot";
  }
  return undefined;
}

function gapOf(error) {
  if (error?.code !== "ENOENT" || typeof error.path !== "string") return [];
  const file = path.resolve(error.path);
  return [/^spawn/.test(error.syscall) ? ["program", error.path] : ["file", ownPath(file) ?? file]];
}

/** `gaps` are what the test looked for and did not find. `isBroken` says that it stopped on a name of its own. */
function failureOf(thrown, gaps) {
  const error = thrown && typeof thrown === "object" ? thrown : {};
  const text = String(error.message ?? describe(thrown)).replace(/\x1b\[[0-9;]*m/g, "");
  const frames = framesOf(error);
  const place = frames.findLast(({ file }) => isTestCode(file));
  const { statement = "", before = [] } = place ? statementAt(sourceOf(place.file), place.line) : {};
  const { subject, matcher } = assertionIn(statement);
  const inProject = frames.some(({ file }) => !isTestCode(file));
  const isCheck = isAssertion(error) && !(inProject && !isTestCode(frames.at(-1).file));
  const [expected, actual] = isCheck
    ? resultsOf(error, text, matcher, statement)
    : [matcher ?? "no such exception", `raises ${describe(thrown)}`];
  const specifier = isCheck ? undefined : UNRESOLVED.exec(text)?.[1];
  const lacked = specifier ? unresolved(specifier, text) : {};
  const isUnbound =
    !isCheck && (error.name === "ReferenceError" || NOT_EXPORTED.test(text) || Boolean(specifier));
  const failure = {
    exception: isCheck ? "AssertionError" : isError(thrown) || error.name ? nameOf(error) : "Thrown",
    message: tidy(text),
    statement: tidy(statement),
    input: [tidy(before.join("\n")), tidy(subject ?? statement)].filter(Boolean).join("\n"),
    expected: tidy(expected),
    actual: tidy(actual),
    trace: frames
      .slice(-TRACE_FRAMES)
      .map(({ file, line }) =>
        tidy(`${file}:${line}: ${sourceOf(file).split("\n")[line - 1]?.trim() ?? ""}`),
      ),
    // What is not an error has no stack, and tests do not throw such things themselves.
    in_project: !isCheck && (inProject || !error.stack),
    missing_name: isUnbound || /is not a (function|constructor)$/.test(text),
    environment: lacked.environment ?? chain(error).map(environmentOf).find(Boolean) ?? null,
    gaps: [...chain(error).flatMap(gapOf), ...(lacked.gaps ?? []), ...gaps],
  };
  return { failure, isBroken: isUnbound && !inProject };
}

module.exports = { failureOf, framesOf };
