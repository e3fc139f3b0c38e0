"""Prompts, and the completion of their arguments."""

import mcp_types as types
from mcp import MCPError

from .call import STRING, Call, Context, form, required
from .content import IMAGE, embedded, text

ARGUMENTS = {
    "test_simple_prompt": [],
    "test_prompt_with_arguments": ["arg1", "arg2"],
    "test_prompt_with_embedded_resource": ["resourceUri"],
    "test_prompt_with_image": [],
    "test_input_required_result_prompt": [],
}
WORDS = ["parcel", "parsley", "test"]


async def list_prompts(_: Context, __: object) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            description=name.replace("_", " "),
            arguments=[types.PromptArgument(name=each, required=True) for each in arguments],
        )
        for name, arguments in ARGUMENTS.items()
    ]
    return types.ListPromptsResult(prompts=prompts)


async def render(call: Call) -> types.GetPromptResult:
    blocks: list[types.ContentBlock]
    match call.params.name:
        case "test_simple_prompt":
            blocks = [text("a plain prompt")]
        case "test_prompt_with_arguments":
            blocks = [text(f"{call.argument('arg1')} and {call.argument('arg2')}")]
        case "test_prompt_with_embedded_resource":
            blocks = [embedded(call.argument("resourceUri")), text("Summarize this.")]
        case "test_prompt_with_image":
            blocks = [IMAGE, text("Describe this.")]
        case "test_input_required_result_prompt":
            blocks = [text(await call.ask(user_context=form("About?", required(context=STRING))))]
        case _:
            raise MCPError(types.INVALID_PARAMS, "no such prompt")
    messages = [types.PromptMessage(role="user", content=block) for block in blocks]
    return types.GetPromptResult(messages=messages)


async def get_prompt(
    context: Context, params: types.GetPromptRequestParams
) -> types.GetPromptResult | types.InputRequiredResult:
    return await Call(context, params).run(render)


async def complete(_: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
    values = [word for word in WORDS if word.startswith(params.argument.value)]
    return types.CompleteResult(completion=types.Completion(values=values))
