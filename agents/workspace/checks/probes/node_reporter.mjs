// A reporter for `node --test`, which writes the same rows as the Python probe.
import { relative } from "node:path";

const row = (fields) => `${JSON.stringify(fields)}\n`;

export default async function* report(events) {
  const names = [];
  yield row({ event: "start" });
  for await (const { type, data } of events) {
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    if (error ? error.failureType === "subtestsFailed" : data.details?.type === "suite") continue;
    const file = (data.file ?? "").replace(/^file:\/\//, "");
    const path = relative(process.env.PROTOAGENT_ROOT, file);
    // A file that defines no test, or does not load, is reported as a test of that name.
    const loading = data.nesting === 0 && (file === data.name || file.endsWith(`/${data.name}`));
    if (loading && !error) continue;
    const status = data.skip ? "skipped" : data.todo ? "expected" : error ? "failed" : "passed";
    const id = loading ? path : [path, ...names.slice(0, data.nesting), data.name].join("::");
    const text = error && !loading ? String(error.cause?.stack ?? error.message) : "";
    yield row({ event: "test", id, status, text, loading });
  }
  yield row({ event: "end", complete: true });
}
