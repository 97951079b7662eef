import { cpus } from "node:os";
import { findings } from "./text/findings.js";
import { loading } from "./text/loading.js";
import { origin } from "./text/origin.js";
import { peers } from "./text/peers.js";
import { scaling } from "./text/scaling.js";
import { sentences } from "./text/sentences.js";
import { starting } from "./text/starting.js";
import { streaming } from "./text/streaming.js";

const PARTS = { peers, starting, loading, scaling, findings, origin, streaming, sentences };

const asked = process.argv.slice(2);
if (asked.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(`The parts are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [name, run] of Object.entries(PARTS)) if (asked.length === 0 || asked.includes(name)) await run();
