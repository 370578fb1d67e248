// Validates the records that the host scenarios left in a folder. `.ci/openapi` runs it.
const assert = require("node:assert");
const fs = require("node:fs");
const path = require("node:path");
const Ajv = require("ajv/dist/2020");
const addFormats = require("ajv-formats");
const graphql = require("graphql");

const installed = (name) => JSON.parse(fs.readFileSync(path.join(process.env.NODE_PATH, name), "utf8"));
const rest = installed("@octokit/openapi/generated/api.github.com.json");
const graph = graphql.buildClientSchema(installed("@octokit/graphql-schema/schema.json"), { assumeValid: true });
const strict = addFormats(new Ajv({ strict: false, logger: false, unicodeRegExp: false }));
const coercing = new Ajv({ strict: false, logger: false, coerceTypes: true });
const sarif = strict.compile(installed("@microsoft/sarif-multitool-linux/sarif-2.1.0.json"));

const follow = (node) => (node.$ref ? node.$ref.split("/").slice(1).reduce((at, key) => at[key], rest) : node);

// An OpenAPI schema as JSON Schema that refuses unknown fields. The mock's replies leave out what patchgate does not
// read, so with `partial` no field is required.
function closed(node, partial, isAlternative = false) {
  const { nullable, discriminator, ...schema } = follow(node);
  if (partial) delete schema.required;
  for (const key of ["oneOf", "anyOf", "allOf"].filter((key) => schema[key])) {
    const parts = schema[key].map((part) => closed(part, partial, key === "allOf" || Boolean(schema.properties)));
    delete schema[key];
    schema[partial && key === "oneOf" ? "anyOf" : key] = parts;
  }
  if (schema.items) schema.items = closed(schema.items, partial);
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([name, field]) => [name, closed(field, partial)]);
    schema.properties = Object.fromEntries(fields);
    if (!isAlternative) schema.additionalProperties ??= false;
  }
  return nullable ? { anyOf: [schema, { type: "null" }] } : schema;
}

const compiled = new Map();
function mismatches(ajv, schema, value, partial = false) {
  if (!compiled.has(schema)) compiled.set(schema, ajv.compile(closed(schema, partial)));
  const validate = compiled.get(schema);
  return validate(value) ? [] : validate.errors.map((e) => `${e.instancePath} ${e.message} ${JSON.stringify(e.params)}`);
}

// Literal paths first, so that `issues/comments/1` is not taken for an issue called "comments".
const routes = Object.keys(rest.paths)
  .map((template) => ({ template, pattern: new RegExp(`^${template.replace(/\{[^}]+\}/g, "[^/]+")}$`) }))
  .sort((one, other) => one.template.split("{").length - other.template.split("{").length);
const operations = new Set();

function restProblems({ method, path: route, query, body, status, reply }) {
  const template = routes.find(({ pattern }) => pattern.test(route.replace(/^\/api\/v3/, "")))?.template;
  const operation = rest.paths[template]?.[method.toLowerCase()];
  if (!operation) return ["GitHub has no such operation"];
  operations.add(operation.operationId);
  const problems = operation.deprecated ? ["the operation is deprecated"] : [];
  for (const [name, value] of Object.entries(query)) {
    const parameter = (operation.parameters ?? []).map(follow).find((p) => p.in === "query" && p.name === name);
    problems.push(...(parameter ? mismatches(coercing, parameter.schema, value) : [`no parameter ${name}`]));
  }
  const takes = operation.requestBody?.content["application/json"].schema;
  problems.push(...(takes ? mismatches(strict, takes, body) : body === null ? [] : ["it takes no body"]));
  if (status >= 200 && status < 300) {
    const response = operation.responses[status];
    const gives = response && follow(response).content?.["application/json"].schema;
    if (!response) problems.push(`GitHub does not answer ${status}`);
    if (gives) problems.push(...mismatches(strict, gives, reply, true).map((problem) => `in the reply: ${problem}`));
  }
  return problems;
}

function graphProblems({ body }) {
  const document = graphql.parse(body.query);
  operations.add(body.query);
  const variables = graphql.getVariableValues(graph, document.definitions[0].variableDefinitions, body.variables);
  return [...graphql.validate(graph, document), ...(variables.errors ?? [])].map((error) => error.message);
}

const problemsOf = (request) => (request.path.endsWith("/graphql") ? graphProblems(request) : restProblems(request));
const sarifProblems = (report) => (sarif(report) ? [] : [strict.errorsText(sarif.errors)]);

const folder = process.argv[2];
const records = (extension) =>
  fs
    .readdirSync(folder)
    .filter((name) => name.endsWith(extension))
    .map((name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")));
const [requests, reports] = [records(".github").flat(), records(".sarif")];
const sweep = fs.readFileSync(path.join(__dirname, "../actions/scripts/sweep.graphql"), "utf8");
const problems = new Set([
  ...graphProblems({ body: { query: sweep, variables: { owner: "acme", name: "shop" } } }),
  ...requests.flatMap((request) => problemsOf(request).map((problem) => `${request.method} ${request.path}: ${problem}`)),
  ...reports.flatMap(sarifProblems),
]);
console.log(`${requests.length} requests of ${operations.size} kinds, and ${reports.length} SARIF reports`);
assert.deepStrictEqual([...problems], []);

// Each kind of mistake must be caught, when it is made in a real record.
function spoiled(record, spoil) {
  const copy = structuredClone(record);
  spoil(copy);
  return copy;
}
const checkRun = requests.find((request) => request.body?.output?.annotations?.length && request.status === 201);
const query = requests.find((request) => request.body?.query?.includes("isRequired"));
const report = reports.find((report) => report.runs[0].results.length);
const mistakes = [
  spoiled(checkRun, ({ body }) => (body.conclusion = "fine")),
  spoiled(checkRun, ({ body }) => delete body.head_sha),
  spoiled(checkRun, ({ body }) => (body.output.annotations = Array(51).fill(body.output.annotations[0]))),
  spoiled(checkRun, ({ body }) => (body.output.annotations[0].line = 1)),
  spoiled(checkRun, ({ query }) => (query.verbose = "true")),
  spoiled(checkRun, ({ reply }) => (reply.id = "one")),
  spoiled(checkRun, (request) => (request.method = "PUT")),
  spoiled(query, ({ body }) => (body.query = body.query.replace("isRequired", "isNeeded"))),
  spoiled(query, ({ body }) => delete body.variables.pull),
];
mistakes.forEach((mistake, index) => assert(problemsOf(mistake).length, `mistake ${index} was not caught`));
assert(sarifProblems(spoiled(report, ({ runs }) => (runs[0].results[0].level = "fatal"))).length);
