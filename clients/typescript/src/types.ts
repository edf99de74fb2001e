/** A call failed. `kind` is the protocol's, or `sidecar` if there is no sidecar to answer. */
export class TransomError extends Error {
  override readonly name = "TransomError";

  constructor(readonly kind: string, message: string) {
    super(message);
  }
}

export interface SidecarOptions {
  /** The program, perhaps with its first arguments. By default the bundled one, or else `transom` on the path. */
  command?: string | readonly [string, ...string[]];
  /** The host's own version. It is reported, and flags can target it. */
  version?: string;
  /** Added to the environment. */
  env?: Record<string, string>;
  /** Sees each event of every session. What it throws becomes a process warning. */
  onEvent?: (event: SessionEvent) => unknown;
}

/** An agent, and whose session to open. */
export interface Settings {
  api: "chat" | "responses" | "anthropic";
  model: string;
  context_window: number;
  base_url?: string;
  max_output_tokens?: number;
  provider_compaction?: "on_demand" | "at_threshold";
  instructions?: string;
  pinned?: readonly string[];
  project_files?: readonly string[];
  tools?: readonly Tool[];
  max_model_calls?: number;
  retries?: number;
  turn_timeout_ms?: number;
  compaction_timeout_ms?: number;
  /** An id to resume or create. */
  session?: string;
  /** Never create it, and fail as `not_found` instead. */
  resume?: boolean;
  /** The API's own messages, for a session that is new. */
  history?: readonly object[];
  user?: string;
  attributes?: Record<string, boolean | number | string>;
  flags?: Record<string, boolean | number | string>;
  /** A stored session, and the last of its items that the new one is to share. */
  fork?: { session: string; item: number };
}

/** Whom a flag is evaluated for. `flags` are the user's own choices. */
export type FlagContext = Pick<Settings, "user" | "session" | "attributes" | "flags">;

/** A flag's value, and what decided it, such as `rule`, `rollout` or `default`. */
export interface Evaluation {
  value: boolean | number | string;
  reason: string;
}

/** One of the host's tools. `parameters` is the JSON Schema of an object. */
export interface Tool {
  name: string;
  description: string;
  parameters: object;
  /** Asks the provider to hold the arguments to the schema. */
  strict?: boolean;
}

/** An image, or a file's `url`, is an `https:` or base64 `data:` URL, or the id of an upload. */
export type Part = { text: string } | { image: string } | { file: { url: string; name?: string } };

/** A model call to make. `body` is in the provider's own form. */
export interface ModelRequest<Body = Record<string, unknown>> {
  id: string;
  purpose: "turn" | "summary" | "provider_compaction";
  route: string;
  headers: Record<string, string>;
  timeout_ms: number;
  body: Body;
}

/** `arguments` is meant as a JSON object, but not checked. */
export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
  item: number;
}

/** What the model said to the user, if anything, and the calls that await an output. */
export interface Reply {
  text: string;
  calls: ToolCall[];
}

/** How full a session's window is, and how it would be compacted. */
export interface WindowUse {
  window: number;
  tokens: number;
  trigger_tokens: number;
  strategy: string;
}

/**
 * Something that happened. A newer sidecar may send other types.
 * `session` is empty in a warning from an `evaluateFlag` that named none.
 */
export type SessionEvent = { session: string } & (
  | { type: "tool_started"; call: ToolCall }
  | { type: "tool_finished"; call: ToolCall; output: { parts: Part[]; is_error: boolean } }
  | ({ type: "context_compaction" } & Compaction)
  | ({ type: "turn_ended" } & TurnReport)
  | { type: "warning"; message: string }
);

interface Compaction {
  status: "started" | "completed" | "failed";
  window: number;
  strategy: string;
  trigger: string;
  tokens_before: number;
  tokens_after?: number;
  outcome?: string;
  problem?: string;
}

interface TurnReport {
  failed: boolean;
  cancelled: boolean;
  duration_ms: number;
  model_calls: number;
  tool_calls: number;
  repeated_calls: number;
  overflows: number;
  input_tokens: number;
  cached_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
}
