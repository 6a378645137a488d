"""Both transports, through the official client."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters
from serving import served
from test_server import OWNER, planning


async def shop_with(server):
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        tools = (await client.list_tools()).tools
        assert [own.name for own in tools] == "converse search similar goes_with get_item".split()
        assert all(tool.output_schema for tool in tools)
        cheap = [{"column": "price", "op": "<", "value": 100}]
        found = await call("search", description="waterproof jacket", where=cheap, k=2)
        assert found["items"][0]["id"] == "drizzle-jacket"
        assert (await call("similar", ids=["bothy-2-tent"]))["items"][0]["id"] == "bothy-3-tent"
        others = (await call("goes_with", ids=["bothy-2-tent"]))["items"]
        assert others and all(item["type"] != "Tents" for item in others)
        assert len((await call("get_item", id="scree-boot"))["variants"]) == 4
        assert "no such item" in await call("get_item", id="sled")
        first = await call("converse", message="show me jackets")
        second = await call("converse", message="under 100", thread=first["thread"])
        assert second["conditions"] == ["Jackets", "price < 100"]
        assert {item["id"] for item in second["items"]} == {"drizzle-jacket", "gale-windbreaker"}


def test_over_stdio_with_the_trained_reader(northfell):
    arguments = ["-m", "rechain.app", "mcp", "--catalog", str(northfell), "--model", "none"]
    asyncio.run(
        shop_with(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        )
    )


def test_over_http(northfell):
    with served(northfell, planning('want type = "Jackets"', "want price < 100")) as client:
        asyncio.run(shop_with(f"{client.base_url}/mcp"))


def test_it_is_under_the_servers_guards(northfell):
    ping = {"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}
    accept = {"Accept": "application/json, text/event-stream"}
    with served(northfell, planning(), token="owner-secret", hosts=("chat.example",)) as client:
        assert client.post("/mcp", **ping, headers=accept).status_code == 401
        assert client.post("/mcp", **ping, headers=accept | OWNER).status_code == 200
        foreign = accept | OWNER | {"Origin": "https://other.example"}
        assert client.post("/mcp", **ping, headers=foreign).status_code == 403
