"""Stand-ins for an LLM: a scripted chat model, and an OpenAI server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_core.language_models import SimpleChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from rechain.graphs import build_agent

ROLES = {
    "Write each shopper": "planner",
    "You check": "critic",
    "You are a friendly": "responder",
    "Answer a shopper": "answerer",
    "Translate": "translator",
    "Summarise": "summary",
    "You write test": "writer",
    "You play a shopper": "shopper",
    "You recommend": "alone",
    "Serve the shopper": "react",
}
DEFAULTS = {
    "critic": '{"right":true}',
    "responder": "Try [1].",
    "answerer": "1 open",
    "summary": "They want films.",
    "shopper": "Something else, please.",
}


class ScriptedModel(SimpleChatModel):
    """Gives each role its queued answers, then its default. An exception is raised."""

    script: dict = {}
    calls: list = []

    @property
    def _llm_type(self):
        return "scripted"

    def _call(self, messages, stop=None, run_manager=None, **kwargs):
        role = next(role for start, role in ROLES.items() if messages[0].text.startswith(start))
        self.calls.append((role, "\n".join(message.text for message in messages)))
        answer = self.script[role].pop(0) if self.script.get(role) else DEFAULTS[role]
        if isinstance(answer, Exception):
            raise answer
        return answer

    def prompts(self, role):
        return [prompt for own, prompt in self.calls if own == role]


class Shopper:
    def __init__(self, engine, **options):
        self.model, self.store = ScriptedModel(), InMemoryStore()
        self.agent = build_agent(
            engine, model=self.model, checkpointer=InMemorySaver(), store=self.store, **options
        )

    def says(self, message, *commands, thread="1", user=None, **answers):
        self.model.script = {"planner": list(commands)} | answers
        config = {"configurable": {"thread_id": thread}}
        return self.agent.invoke({"messages": [("user", message)]}, config, context={"user": user})


def ids(turn):
    return [item["id"] for item in turn["items"]]


class MockServer(ThreadingHTTPServer):
    """Answers with its queue: a text, a whole choice, an HTTP status, or a function to run."""

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers, self.requests = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        answer = self.server.answers.pop(0)
        if callable(answer):
            return answer()
        if isinstance(answer, int):
            error = {"error": {"message": f"Refused {self.headers['Authorization']}"}}
            return self._send(answer, "application/json", json.dumps(error))
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        last = {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 60}}}
        choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        choice |= answer if isinstance(answer, dict) else {}
        return self._send(200, "application/json", json.dumps({"choices": [choice]} | last))

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
