// The HTTP API, as a storefront would call it.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new ApiError("The shop cannot be reached. Check your connection.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(problem.error ?? "Something went wrong.", response.status);
}

const pathOf = (thread) => `threads/${encodeURIComponent(thread)}`;
const newThread = async (path) => (await (await call(path, { method: "POST" })).json()).id;

export const readCatalog = async () => (await call("catalog")).json();
export const startThread = () => newThread("threads");
export const readThread = async (thread) => (await call(pathOf(thread))).json();
export const restartThread = (thread) => newThread(`${pathOf(thread)}/restart`);
export const readItem = async (thread, item) =>
  (await call(`${pathOf(thread)}/item?${new URLSearchParams({ item })}`)).json();

// It outlives the page, which a click on a link leaves.
export const record = (thread, action, item) =>
  call(`${pathOf(thread)}/actions`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ action, item }),
    keepalive: true,
  });

// Calls `on.items` and `on.reply` as they arrive, and gives the whole turn.
export async function send(thread, said, key, on, signal) {
  const response = await call(`${pathOf(thread)}/messages`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "text/event-stream", "Idempotency-Key": key },
    body: JSON.stringify(said),
    signal,
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ; ) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new ApiError("The connection was lost.");
    const events = (pending + value).split("\n\n");
    pending = events.pop();
    for (const event of events) {
      const [, name, json] = event.match(/^event: (\w+)\ndata: (.*)$/);
      const data = JSON.parse(json);
      if (name === "turn") return data;
      if (name === "error") throw new ApiError(data.error);
      on[name]?.(data);
    }
  }
}
