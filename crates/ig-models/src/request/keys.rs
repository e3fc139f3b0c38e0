//! The keys and types that the three APIs define, by the official SDKs' source.

/// The ids, numbers and fixed words at the top of a request, and in the settings there.
pub(super) const SCALARS: &[&str] = &[
    "budget_tokens",
    "container",
    "conversation",
    "frequency_penalty",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "max_tool_calls",
    "model",
    "n",
    "presence_penalty",
    "previous_response_id",
    "prompt_cache_retention",
    "reasoning_effort",
    "seed",
    "service_tier",
    "temperature",
    "top_k",
    "top_logprobs",
    "top_p",
    "user_profile_id",
    "workspace_id",
];

/// The definitions of tools and of output, and the lists of fixed words.
pub(super) const DEFINITIONS: &[&str] = &[
    "function_call",
    "functions",
    "include",
    "logit_bias",
    "mcp_servers",
    "modalities",
    "output_format",
    "tool_choice",
    "tools",
];

/// The ids, the numbers and the encrypted texts in a message, or in a part of one.
pub(super) const IDS: &[&str] = &[
    "approval_request_id",
    "budget_tokens",
    "call_id",
    "caller_id",
    "container_id",
    "encrypted_content",
    "encrypted_index",
    "encrypted_stdout",
    "file_id",
    "fingerprint",
    "id",
    "index",
    "thought_signature",
    "tool_call_id",
    "tool_id",
    "tool_use_id",
];

/// The keys there that hold one fixed word.
pub(super) const WORDS: &[&str] = &[
    "detail",
    "media_type",
    "namespace",
    "phase",
    "role",
    "server_label",
    "server_name",
    "status",
    "tool_name",
    "toolset_name",
    "ttl",
    "type",
];

/// The keys of objects that have no `type` of their own, and are parts of the format all the same.
pub(super) const NESTED: &[&str] = &[
    "audio",
    "cache_control",
    "caller",
    "custom",
    "extra_content",
    "file",
    "function",
    "function_call",
    "google",
    "image_url",
    "input_audio",
    "prompt_cache_breakpoint",
    "source",
];

/// The types of the parts of a message, and the endings that whole families of them have.
pub(super) const PARTS: &[&str] = &[
    "compaction",
    "computer_screenshot",
    "container_upload",
    "document",
    "file",
    "file_path",
    "image",
    "image_url",
    "input_audio",
    "input_file",
    "input_image",
    "output_text",
    "reasoning.encrypted",
    "reasoning.summary",
    "reasoning.text",
    "reasoning_text",
    "redacted_thinking",
    "refusal",
    "summary_text",
    "thinking",
    "tool_reference",
];
pub(super) const PART_ENDINGS: &[&str] =
    &["_citation", "_execution_output", "_location", "_result", "_result_error", "tool_use"];
