//! Every name that is exported. The GenAI conventions are still in development, and have changed before.

// Spans and operations.
pub(super) const CHAT: &str = "chat";
pub(super) const INVOKE_AGENT: &str = "invoke_agent";
pub(super) const EXECUTE_TOOL: &str = "execute_tool";
pub(super) const COMPACT: &str = "transom.compact";
pub(super) const READ_FLAGS: &str = "transom.read_flags";

// Standard attributes.
pub(super) const OPERATION_NAME: &str = "gen_ai.operation.name";
pub(super) const PROVIDER_NAME: &str = "gen_ai.provider.name";
pub(super) const REQUEST_MODEL: &str = "gen_ai.request.model";
pub(super) const REQUEST_MAX_TOKENS: &str = "gen_ai.request.max_tokens";
pub(super) const FINISH_REASONS: &str = "gen_ai.response.finish_reasons";
pub(super) const CONVERSATION_ID: &str = "gen_ai.conversation.id";
pub(super) const CONVERSATION_COMPACTED: &str = "gen_ai.conversation.compacted";
pub(super) const TOOL_NAME: &str = "gen_ai.tool.name";
pub(super) const TOKEN_MODALITY: &str = "gen_ai.token.modality";
pub(super) const USAGE_INPUT: &str = "gen_ai.usage.input_tokens";
pub(super) const USAGE_OUTPUT: &str = "gen_ai.usage.output_tokens";
pub(super) const USAGE_CACHE_READ: &str = "gen_ai.usage.cache_read.input_tokens";
pub(super) const USAGE_CACHE_WRITE: &str = "gen_ai.usage.cache_write.input_tokens";
pub(super) const SERVER_ADDRESS: &str = "server.address";
pub(super) const SERVER_PORT: &str = "server.port";
pub(super) const ERROR_TYPE: &str = "error.type";

// Standard metrics.
pub(super) const TURN_DURATION: &str = "gen_ai.invoke_agent.duration";
pub(super) const CALL_DURATION: &str = "gen_ai.client.inference.duration";
pub(super) const TOOL_DURATION: &str = "gen_ai.execute_tool.duration";
pub(super) const INPUT_TOKENS: &str = "gen_ai.client.inference.usage.input_tokens";
pub(super) const OUTPUT_TOKENS: &str = "gen_ai.client.inference.usage.output_tokens";
pub(super) const CACHE_READ_TOKENS: &str = "gen_ai.client.inference.usage.cache_read.input_tokens";
pub(super) const CACHE_WRITE_TOKENS: &str = "gen_ai.client.inference.usage.cache_write.input_tokens";
pub(super) const INPUT_PER_CALL: &str = "gen_ai.client.inference.operation.input_tokens";
pub(super) const OUTPUT_PER_CALL: &str = "gen_ai.client.inference.operation.output_tokens";

// The flag event.
pub(super) const FLAG_EVALUATION: &str = "feature_flag.evaluation";
pub(super) const FLAG_KEY: &str = "feature_flag.key";
pub(super) const FLAG_VALUE: &str = "feature_flag.result.value";
pub(super) const FLAG_VARIANT: &str = "feature_flag.result.variant";
pub(super) const FLAG_REASON: &str = "feature_flag.result.reason";
pub(super) const FLAG_PROVIDER: &str = "feature_flag.provider.name";
pub(super) const FLAG_CONTEXT_ID: &str = "feature_flag.context.id";
pub(super) const FLAG_VERSION: &str = "feature_flag.version";

// Our own attributes.
pub(super) const OUTCOME: &str = "transom.outcome";
pub(super) const STRATEGY: &str = "transom.strategy";
pub(super) const WINDOW: &str = "transom.window";
pub(super) const PURPOSE: &str = "transom.request.purpose";
pub(super) const ESTIMATED_TOKENS: &str = "transom.request.estimated_tokens";
pub(super) const TURN_MODEL_CALLS: &str = "transom.turn.model_calls";
pub(super) const TURN_TOOL_CALLS: &str = "transom.turn.tool_calls";
pub(super) const TURN_REPEATED_CALLS: &str = "transom.turn.repeated_calls";
pub(super) const TURN_OVERFLOWS: &str = "transom.turn.overflows";
pub(super) const TRIGGER: &str = "transom.compaction.trigger";
pub(super) const IDENTIFIERS_LOST: &str = "transom.compaction.identifiers_lost";
pub(super) const RETRIEVAL_MISS: &str = "transom.retrieval.miss";
pub(super) const RETRIEVAL_HITS: &str = "transom.retrieval.hits";
pub(super) const RETRIEVAL_TRUNCATED: &str = "transom.retrieval.truncated";
pub(super) const EXACT_REASON: &str = "transom.flag.reason";
pub(super) const ROLLOUT_NAME: &str = "transom.rollout.name";
pub(super) const ROLLOUT_ARM: &str = "transom.rollout.arm";

// Our own metrics. Those of tokens name an attribute too.
pub(super) const COMPACTION_DURATION: &str = "transom.compaction.duration";
pub(super) const TOKENS_BEFORE: &str = "transom.compaction.tokens_before";
pub(super) const TOKENS_AFTER: &str = "transom.compaction.tokens_after";
pub(super) const SUMMARY_TOKENS: &str = "transom.compaction.summary_tokens";
pub(super) const RETRIEVAL_TOKENS: &str = "transom.retrieval.tokens";

/// A session can be in several rollouts, so each has attributes of its own.
pub(super) fn arm_in(rollout: &str) -> String {
    format!("transom.rollouts.{rollout}.arm")
}

pub(super) fn stage_of(rollout: &str) -> String {
    format!("transom.rollouts.{rollout}.stage")
}
