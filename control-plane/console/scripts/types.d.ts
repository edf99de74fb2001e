// The parts of the API's replies that the console reads. /openapi.json describes them in full.

import type { Child } from "./dom.js";
import type { Route } from "./route.js";

export type Tone = "good" | "bad" | "warn" | "info" | "quiet";
export type Context = { caller: Caller; refresh: () => void };
/** Draws what was loaded. It may be called many times. */
export type Drawing = (context: Context) => Child;
export type Page = { title: string; load: (route: Route) => Promise<Drawing> };

export type Caller = { name: string; role: string; may_steer: boolean };

type Maybe = number | null;
type Bounds = { metric: string; status: string; estimate: Maybe; lower: Maybe; upper: Maybe };
type PerArm<T> = { treatment: T; control: T };

export type Guardrail = Bounds & PerArm<Maybe> & {
  kind: "margin" | "relative_margin" | "ceiling";
  limit: number;
  threshold: Maybe;
  dominated_by: { unit: string; arm: string; share: number } | null;
};
export type Goal = Omit<Bounds, "estimate"> & PerArm<Maybe> & {
  kind: "gain" | "relative_gain";
  target: number;
  gain: Maybe;
  threshold: Maybe;
};
export type MetricInfo = { name: string; meaning: string; unit: string; better: "higher" | "lower" };
type Counted = "units" | "turns" | "compactions" | "window_switches" | "retrievals" | "dollars" | "unpriced_turns";
export type Arms = PerArm<Record<Counted, number>>;
type Seen = Omit<Bounds, "status"> & { kind: string; threshold: Maybe };
export type Look = { at: string; stage: number; guardrails: Seen[] };
export type Stage = { percent: Maybe; cohort: string | null; bake_s: number; approve: boolean; holdback: boolean };
export type Split = { value: string } & PerArm<{ turns: number; metrics: Record<string, number> }>;
export type Rollout = {
  name: string;
  state: "planned" | "running" | "paused" | "completed" | "rolled_back";
  attempt: number;
  stage: number;
  unit: string;
  age_s: number;
  reason: string;
  why: string;
  reach: string | null;
  may_promote: boolean;
  plan: { set: Record<string, unknown>; audience: string | null; stages: Stage[] };
  guardrails: Guardrail[];
  goal: Goal | null;
  last_comparison: { stage: number; arms: Arms; guardrails: Guardrail[]; goal: Goal | null } | null;
  split_metrics: string[];
  arms: Arms;
  unpriced: Record<string, number>;
  excluded: Record<string, number>;
  opt_outs: { treated_users: number; opted_out: number };
  scaled_down: { user: string | null; session: string | null; metric: string; weight: number }[];
  sampled_units: Maybe;
  alarm: { at: string; why: string } | null;
  sessions: Record<"failed" | "blind" | "repeating", string[]>;
  split?: Split[];
  checked_at: string | null;
  next_check_at: string;
};

export type Compared = {
  metric: string;
  meaning: string;
  better: "higher" | "lower";
  difference: Maybe;
  lower: Maybe;
  upper: Maybe;
  verdict: "better" | "worse" | "undecided";
  written: Record<"treatment" | "control" | "difference" | "interval", string>;
};
export type Estimate = { estimate: number; lower: number; upper: number };
export type Report = {
  name: string;
  attempt: number;
  attempts: number;
  as_of: string;
  headline: string;
  story: string[];
  stages: { stage: number; reach: string; opened_at: string | null; treated: number; control: number }[];
  metrics: Compared[];
  dollars: Record<"saved_so_far" | "per_month_at_100", Estimate> | null;
  money: string[];
  assumptions: string[];
};

export type Sums = { counts: Record<string, number>; metrics: Record<string, number> };
export type Activity = {
  step_s: number;
  times: string[];
  strategies: { strategy: string; total: Sums; steps: (Sums | null)[] }[];
  models: string[];
  versions: string[];
};

export type Flag = {
  key: string;
  description: string;
  default: unknown;
  off: unknown;
  user_override: boolean;
  requires: string[];
  rules: { who: string; value: unknown }[];
  rollout: string | null;
  rollout_rule: { who: string; value: unknown } | null;
  killed: boolean;
  affects: string[];
  warning: string | null;
};
export type Explanation = {
  key: string;
  value: unknown;
  reason: string;
  why: string;
  assignments: { rollout: string; stage: number; arm: string }[];
};

export type Fleet = {
  revision: number;
  agents: number;
  groups: { version: string | null; revision: Maybe; agents: number; last_seen_at: string }[];
};

export type Evidence = { units: PerArm<number>; guardrails: (Bounds & PerArm<Maybe> & { limit: Maybe })[] };
export type Difference = {
  edits: { kind: string; name: string; action: string; fields: string[] }[];
  moves: { flag: string; who: string; to: unknown }[];
};
export type AuditEntry = {
  revision: number;
  at: string;
  author: string;
  action: string;
  subject: string;
  why: string | null;
  detail: {
    state?: string;
    to?: { stage: number };
    overrode?: string | null;
    affects?: string[];
    evidence?: Evidence | null;
    difference?: Difference;
  };
};
export type AuditPage = { entries: AuditEntry[]; next_before: Maybe };
