"""Tools that ask the client for a form, a model's answer or its roots."""

from mcp_types import CallToolResult, ListRootsRequest

from .call import STRING, Call, Schema, form, required, sample
from .catalog import tool
from .content import reply

NAME = form("Who is asking?", required(name=STRING))
ONE_OF_EACH = {
    "user_name": NAME,
    "greeting": sample("Say hello."),
    "client_roots": ListRootsRequest(),
}


def optional(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


@tool(takes=required(prompt=STRING))
async def test_sampling(call: Call) -> CallToolResult:
    """Puts the prompt to the client's model."""
    return reply(await call.ask(answer=sample(call.argument("prompt"))))


@tool(takes=required(message=STRING))
async def test_elicitation(call: Call) -> CallToolResult:
    """Asks for an account."""
    account = required(username=STRING, email=STRING)
    return reply(await call.ask(account=form(call.argument("message"), account)))


@tool()
async def test_elicitation_sep1034_defaults(call: Call) -> CallToolResult:
    """Shows a form with a default of each type."""
    fields = optional(
        name={**STRING, "default": "John Doe"},
        age={"type": "integer", "default": 30},
        score={"type": "number", "default": 95.5},
        status={**STRING, "enum": ["active", "inactive", "pending"], "default": "active"},
        verified={"type": "boolean", "default": True},
    )
    return reply(await call.ask(profile=form("Change what is wrong.", fields)))


@tool()
async def test_elicitation_sep1330_enums(call: Call) -> CallToolResult:
    """Shows a form with each way to offer a choice."""
    plain = {**STRING, "enum": ["option1", "option2", "option3"]}
    titled = [{"const": f"value{n}", "title": f"Choice {n}"} for n in (1, 2, 3)]
    fields = optional(
        untitledSingle=plain,
        titledSingle={**STRING, "oneOf": titled},
        legacyEnum={**STRING, "enum": ["opt1", "opt2", "opt3"], "enumNames": ["A", "B", "C"]},
        untitledMulti={"type": "array", "items": plain},
        titledMulti={"type": "array", "items": {"anyOf": titled}},
    )
    return reply(await call.ask(choices=form("Choose.", fields)))


@tool("test_streaming_elicitation")
async def test_input_required_result_elicitation(call: Call) -> CallToolResult:
    """Asks for a name."""
    return reply(await call.ask(user_name=NAME))


@tool("test_missing_capability")
async def test_input_required_result_sampling(call: Call) -> CallToolResult:
    """Asks the client's model a question."""
    return reply(await call.ask(capital_question=sample("Name a capital.")))


@tool()
async def test_input_required_result_list_roots(call: Call) -> CallToolResult:
    """Asks for the client's roots."""
    return reply(await call.ask(client_roots=ListRootsRequest()))


@tool("test_input_required_result_tampered_state")
async def test_input_required_result_request_state(call: Call) -> CallToolResult:
    """Asks for consent, and needs its state back."""
    await call.ask("asked", confirm=form("Go on?", required(ok={"type": "boolean"})))
    return reply("state-ok")


@tool()
async def test_input_required_result_multiple_inputs(call: Call) -> CallToolResult:
    """Asks three things at once."""
    return reply(await call.ask("asked", **ONE_OF_EACH))


@tool()
async def test_input_required_result_multi_round(call: Call) -> CallToolResult:
    """Asks two things, one after the other."""
    if call.params.request_state != "second":
        await call.ask("first", step1=NAME)
    return reply(await call.ask("second", step2=form("Which colour?", required(color=STRING))))


@tool()
async def test_input_required_result_capabilities(call: Call) -> CallToolResult:
    """Asks whatever this client can answer."""
    questions = {
        key: question for key, question in ONE_OF_EACH.items() if call.can_answer(question)
    }
    return reply(await call.ask(None, **questions))
