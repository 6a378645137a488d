"""Each provider's HTTP API on loopback, written from its documentation."""

import json
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from scripted import MockServer


class Says(NamedTuple):
    text: str = ""
    ending: str = "whole"


def chat_completion(says):
    reason = {"whole": "stop", "cut": "length", "declined": "content_filter"}[says.ending]
    message = {"role": "assistant", "content": says.text}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "system_fingerprint": "f",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9},
    }


def response(says):
    content = {"type": "output_text", "text": says.text, "annotations": []}
    content = {"type": "refusal", "refusal": "No."} if says.ending == "declined" else content
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    details = {
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "incomplete" if says.ending == "cut" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if says.ending == "cut" else None,
        "output": [message | {"content": [content]}],
        "usage": {"input_tokens": 7, "output_tokens": 2, "total_tokens": 9} | details,
    }


def anthropic_message(says):
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": says.text}],
        "stop_reason": {"whole": "end_turn", "cut": "max_tokens", "declined": "refusal"}[
            says.ending
        ],
        "usage": {"input_tokens": 7, "output_tokens": 2},
    }


def gemini_content(says):
    reason = {"whole": "STOP", "cut": "MAX_TOKENS", "declined": "SAFETY"}[says.ending]
    content = {"role": "model", "parts": [{"text": says.text}]}
    return {
        "candidates": [{"content": content, "finishReason": reason}],
        "usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 2, "totalTokenCount": 9},
    }


def ollama_chat(says):
    return {
        "model": "m",
        "message": {"role": "assistant", "content": says.text},
        "done": True,
        "done_reason": "length" if says.ending == "cut" else "stop",
        "prompt_eval_count": 7,
        "eval_count": 2,
    }


ROUTES = {
    "/chat/completions": chat_completion,
    "/responses": response,
    "/v1/messages": anthropic_message,
    ":generateContent": gemini_content,
    "/api/chat": ollama_chat,
}


class ProviderMock(MockServer):
    """Answers with its queue: a text, a `Says`, an HTTP status, or a function to run."""

    def __init__(self):
        super().__init__(_Handler)
        self.url, self.refuses_temperature = self.url.removesuffix("/v1"), False


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if self.server.refuses_temperature and "temperature" in request:
            return self._refuse(400, "Unsupported parameter: 'temperature'.")
        answer = self.server.answers.pop(0)
        if callable(answer):
            return answer()
        if isinstance(answer, int):
            return self._refuse(answer, "Refused.")
        (write,) = (own for end, own in ROUTES.items() if self.path.partition("?")[0].endswith(end))
        return self._send(200, write(Says(answer) if isinstance(answer, str) else answer))

    def _refuse(self, status, message):
        error = {"code": status, "message": message, "type": "invalid_request_error"}
        self._send(status, {"error": message if self.path == "/api/chat" else error})

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
