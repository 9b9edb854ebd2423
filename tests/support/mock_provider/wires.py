"""A scripted reply in each provider's own form: as one document, and as a stream's events."""

import json

FINISH_REASONS = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _halves(text):
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _stop(say):
    return say.stop or ("tool_use" if say.calls else "end_turn")


def _calls(request, say):
    for index, (name, arguments) in enumerate(say.calls):
        yield f"call_{request.number}_{index}", name, arguments if isinstance(arguments, str) else json.dumps(arguments)


def _event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


class OpenAIWire:
    def error(self, fault):
        return {"error": {"message": fault.message, "code": fault.code}}

    def error_event(self):
        return _event({"error": {"message": "The upstream went away.", "code": 502}})

    def _about(self, request, say):
        about = {"id": f"reply-{request.number}", "created": 0, "model": say.model or request.body["model"]}
        return about | ({"provider": say.upstream} if say.upstream else {})

    def _usage(self, say):
        tokens = say.tokens
        usage = {
            "prompt_tokens": tokens.input + tokens.cache_read + tokens.cache_write,
            "completion_tokens": tokens.output,
            "total_tokens": tokens.input + tokens.cache_read + tokens.cache_write + tokens.output,
            "prompt_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
            "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
            "server_tool_use": {"web_search_requests": tokens.searches},
        }
        return {"usage": usage | ({} if say.cost is None else {"cost": say.cost})} if say.send_usage else {}

    def document(self, request, say):
        calls = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in _calls(request, say)
        ]
        message = {"role": "assistant", "content": say.text, "reasoning_content": say.thinking, "tool_calls": calls}
        choice = {"index": 0, "message": message, "finish_reason": FINISH_REASONS.get(_stop(say), _stop(say))}
        return self._about(request, say) | {"object": "chat.completion", "choices": [choice]} | self._usage(say)

    def events(self, request, say):
        deltas = [{"role": "assistant", "content": ""}, *self._thinking(say)]
        deltas += [{"content": half} for half in _halves(say.text)]
        for index, (id, name, arguments) in enumerate(_calls(request, say)):
            opening = {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
            pieces = [{"index": index, "function": {"arguments": half}} for half in _halves(arguments)]
            deltas += [{"tool_calls": [piece]} for piece in (opening, *pieces)]
        choices = [{"delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"delta": {}, "finish_reason": FINISH_REASONS.get(_stop(say), _stop(say))})
        about = self._about(request, say) | {"object": "chat.completion.chunk"}
        chunks = [about | {"choices": [{"index": 0} | choice]} for choice in choices]
        if say.send_usage:
            chunks.append(about | {"choices": []} | self._usage(say))
        return [*map(_event, chunks), "data: [DONE]\n\n"]

    def _thinking(self, say):
        """With an upstream, in OpenRouter's form."""
        if not (say.upstream and say.thinking):
            return [{"reasoning_content": half} for half in _halves(say.thinking)]
        detail = {"type": "reasoning.text", "index": 0}
        pieces = [{"reasoning": half, "reasoning_details": [detail | {"text": half}]} for half in _halves(say.thinking)]
        return [*pieces, {"reasoning_details": [detail | {"signature": f"signed:{say.thinking}"}]}]


class AnthropicWire:
    def error(self, fault):
        kind = fault.code or ERROR_TYPES.get(fault.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": fault.message}}

    def error_event(self):
        return _event({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, "error")

    def _message(self, request, say):
        tokens = say.tokens
        usage = {
            "input_tokens": tokens.input,
            "cache_read_input_tokens": tokens.cache_read,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
            "output_tokens_details": {"thinking_tokens": tokens.reasoning},
            "server_tool_use": {"web_search_requests": tokens.searches},
        }
        return {
            "id": f"msg_{request.number}",
            "type": "message",
            "role": "assistant",
            "model": say.model or request.body["model"],
            "stop_sequence": None,
            "usage": usage if say.send_usage else {},
        }

    def document(self, request, say):
        blocks = [{"type": "thinking", "thinking": say.thinking, "signature": f"signed:{say.thinking}"}] * bool(
            say.thinking
        )
        blocks += [{"type": "text", "text": say.text}] * bool(say.text)
        blocks += [
            {"type": "tool_use", "id": id, "name": name, "input": json.loads(text)}
            for id, name, text in _calls(request, say)
        ]
        return self._message(request, say) | {"content": blocks, "stop_reason": _stop(say)}

    def _blocks(self, request, say):
        if say.thinking:
            deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(say.thinking)]
            signature = {"type": "signature_delta", "signature": f"signed:{say.thinking}"}
            yield {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature]
        if say.text:
            yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": half} for half in _halves(say.text)]
        for id, name, arguments in _calls(request, say):
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
            yield {"type": "tool_use", "id": id, "name": name, "input": {}}, deltas

    def events(self, request, say):
        message = self._message(request, say)
        usage = message["usage"]
        so_far = usage | {"output_tokens": 1, "server_tool_use": None} if usage else {}
        events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": so_far}}]
        events.append({"type": "ping"})
        for index, (block, deltas) in enumerate(self._blocks(request, say)):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        totals = {name: count for name, count in usage.items() if "input_tokens" not in name}
        events.append({"type": "message_delta", "delta": {"stop_reason": _stop(say)}, "usage": totals})
        events.append({"type": "message_stop"})
        return [_event(event, event["type"]) for event in events]
