"""The LangChain tools without an LLM. Each call hands its candidates to the next.

python examples/tools_alone.py shop/ "price < 50" "Fjord Parka"
"""

import sys

from rechain.recommenders import Engine
from rechain.tools import cards
from rechain.tools.langchain import catalog_tools

engine = Engine.open(sys.argv[1])
tools, bus = catalog_tools(engine), None
calls = {"filter": {"where": sys.argv[2]}, "similar": {"titles": sys.argv[3:]}, "rank": {"k": 3}}
for name, arguments in calls.items():
    call = {"type": "tool_call", "id": name, "name": name, "args": arguments | {"bus": bus}}
    bus = tools[name].invoke(call).artifact
    if bus.error:
        sys.exit(bus.error)
for card in cards(engine, bus, 3):
    print(f"{card['title']}: {card['reason']}")
