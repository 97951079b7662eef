import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { STAGES } from "../checks/define.js";
import type { Decision } from "../engine/decision.js";
import { CHECK_ERROR, isTrigger } from "../engine/evaluate/hit.js";

/** From a local check to a held approval. */
const LATENCY_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120];

/** Figures that are kept elsewhere, and read at each scrape. */
interface Readings {
  droppedSpans(): number;
  openRequests(): number;
}

/**
 * The server's Prometheus metrics. Each label is a route pattern, a fixed word or a rule id, so clients cannot add
 * series.
 */
export interface ServerMetrics {
  readonly registry: Registry;
  request(route: string, status: number, seconds: number): void;
  /** Call it once for each new decision. */
  decision(decision: Decision): void;
  /** How many times a run that has ended called the model. */
  run(turns: number): void;
  /** The usage that an upstream reported. Anything but a positive number is ignored. */
  tokens(input: unknown, output: unknown): void;
}

let processRegistry: Registry | undefined;

/** All servers of a process share these. They start a timer and an observer of the garbage collector that never stop. */
function processMetrics(): Registry {
  if (!processRegistry) {
    processRegistry = new Registry();
    collectDefaultMetrics({ register: processRegistry });
  }
  return processRegistry;
}

export function createMetrics(readings: Readings): ServerMetrics {
  const registry = Registry.merge([processMetrics()]);
  const registers = [registry];
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name, help, labelNames, registers });

  const requests = counter("hulan_requests_total", "HTTP requests that have ended.", "route", "status");
  const decisions = counter("hulan_decisions_total", "Decisions made.", "stage", "outcome");
  const findings = counter("hulan_findings_total", "What rules found.", "rule", "action", "enforced");
  const checkErrors = counter("hulan_check_errors_total", "Checks that failed or timed out.", "rule");
  const tokens = counter("hulan_tokens_total", "Tokens used, as the upstream reported them.", "direction");
  const triggered = counter("hulan_triggered_decisions_total", "Decisions with an enforced rule's finding.", "stage");
  const failed = counter("hulan_failed_decisions_total", "Decisions in which a check failed.");
  const runs = counter("hulan_runs_total", "Chat completions that called the model.");
  const turns = counter("hulan_turns_total", "Their turns since the last user message, not counting retries.");
  // Start each series at zero. Prometheus would otherwise have no baseline for a stage that never triggered.
  for (const stage of STAGES) triggered.inc({ stage }, 0);
  const latency = new Histogram({
    name: "hulan_request_duration_seconds",
    help: "From a request's headers to the last byte of its response.",
    labelNames: ["route"],
    buckets: LATENCY_BUCKETS,
    registers,
  });
  new Counter({
    name: "hulan_dropped_spans_total",
    help: "Trace records lost because the store was slow or down.",
    registers,
    collect(): void {
      this.reset();
      this.inc(readings.droppedSpans());
    },
  });
  new Gauge({
    name: "hulan_open_requests",
    help: "HTTP requests under way.",
    registers,
    collect(): void {
      this.set(readings.openRequests());
    },
  });

  const countTokens = (direction: string, count: unknown): void => {
    if (typeof count === "number" && count > 0 && Number.isFinite(count)) tokens.inc({ direction }, count);
  };
  return {
    registry,
    request(route, status, seconds) {
      requests.inc({ route, status });
      latency.observe({ route }, seconds);
    },
    decision(decision) {
      decisions.inc({ stage: decision.stage, outcome: decision.outcome });
      if (decision.findings.some((found) => found.enforced && isTrigger(found)))
        triggered.inc({ stage: decision.stage });
      if (decision.findings.some(({ type }) => type === CHECK_ERROR)) failed.inc();
      // A counter is slow to find its labels, so a run of like findings is counted at once.
      let count = 0;
      for (const [index, { rule, action, enforced, type }] of decision.findings.entries()) {
        const next = decision.findings[index + 1];
        count++;
        if (next?.rule === rule && next.action === action && next.enforced === enforced && next.type === type) continue;
        if (type === CHECK_ERROR) checkErrors.inc({ rule }, count);
        else findings.inc({ rule, action, enforced: `${enforced}` }, count);
        count = 0;
      }
    },
    run(count) {
      if (count > 0) runs.inc();
      turns.inc(count);
    },
    tokens(input, output) {
      countTokens("input", input);
      countTokens("output", output);
    },
  };
}
