// The parts of the API's replies that the console reads. /openapi.json describes them in full.

import type { Child } from "./dom.js";
import type { Route } from "./route.js";

export type Tone = "good" | "bad" | "warn" | "info" | "quiet";
export type Context = { caller: Caller; refresh: () => void; redraw: () => void };
/** Draws what was loaded. It may be called many times. */
export type Drawing = (context: Context) => Child;
/** Loads what a page can do without. If that fails, the page says so, and is no longer called live. */
export type Optional = <T>(what: string, loading: Promise<T>) => Promise<T | null>;
export type Page = { title: string; load: (route: Route, optional: Optional) => Promise<Drawing> };

export type Caller = { name: string; role: string; may_steer: boolean };

type Maybe = number | null;
type Bounds = { metric: string; status: string; estimate: Maybe; lower: Maybe; upper: Maybe };
type Written = Record<"unit" | "treatment" | "control" | "difference" | "interval" | "limit", string>;
type Mark = { at: string; text: string; changes: number };
type PerArm<T> = { treatment: T; control: T };

export type Guardrail = Bounds & PerArm<Maybe> & {
  kind: "margin" | "relative_margin" | "ceiling";
  limit: number;
  threshold: Maybe;
  dominated_by: { unit: string; arm: string; share: number } | null;
  written: Written;
};
export type Goal = Omit<Bounds, "estimate"> & PerArm<Maybe> & {
  kind: "gain" | "relative_gain";
  target: number;
  gain: Maybe;
  threshold: Maybe;
  written: Written;
};
export type MetricInfo = { name: string; meaning: string; unit: string; better: "higher" | "lower" };
type Counted = "units" | "turns" | "compactions" | "window_switches" | "retrievals" | "dollars" | "unpriced_turns";
export type Arms = PerArm<Record<Counted, number>>;
type Seen = Omit<Bounds, "status"> & { kind: string; threshold: Maybe };
export type Looks = { looks: { at: string; stage: number; guardrails: Seen[] }[]; marks: Mark[] };
export type Stage = { percent: Maybe; cohort: string | null; bake_s: number; approve: boolean; holdback: boolean };
export type Plan = { set: Record<string, unknown>; audience: string | null; stages: Stage[]; wait_s: number };
export type Offer = { step: "start" | "promote" | "force" | "pause" | "resume" | "rollback"; effect: string };
type SplitArm = { turns: number; written: Record<string, string> };
export type Split = { value: string; past_limit: string[] } & PerArm<SplitArm>;
export type Hurt = {
  metric: string;
  sessions: ({ session: string } & Record<"value" | "agent" | "agent_id" | "version" | "model", string | null>)[];
};
export type Rollout = {
  name: string;
  state: "planned" | "running" | "paused" | "completed" | "rolled_back";
  attempt: number;
  attempts: number;
  stage: number;
  unit: string;
  age_s: number;
  reason: string;
  why: string;
  serving: string;
  offers: Offer[];
  pin: string;
  plan: Plan;
  next_plan: Plan | null;
  rolled_back_at: string | null;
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
  fired: { metric: string; stage: number } | null;
  hurt: Hurt[];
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
  agents: string[];
  began_at: string;
  marks: Mark[];
};
export type ActivityShown = Activity & { range: string };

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
  pin: string;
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
  agents: number;
  up_to_date: number;
  versions: number;
  groups: {
    version: string | null;
    revision: Maybe;
    behind: Maybe;
    standing: string;
    agents: number;
    last_seen_at: string;
  }[];
  unlisted: string | null;
};

export type Evidence = { saw: string; guardrails: Guardrail[]; goal: Goal | null };
export type AuditEntry = {
  revision: number;
  at: string;
  action: string;
  subject: string;
  why: string | null;
  detail: { attempt?: number; overrode?: string | null; affects?: string[] };
  written: { summary: string; changes: string | null; evidence: Evidence | null };
};
export type AuditPage = { entries: AuditEntry[]; next_before: Maybe };
