"""A help desk on pydantic-ai, whose notes are behind an MCP server."""

import os

from mcp.server import MCPServer
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

MODEL = os.environ.get("CHAT_MODEL", "gpt-4o-mini")
INSTRUCTIONS = "Save what a customer tells you about themselves. Read their notes before you answer a question."

Agent.instrument_all()


def notes_server():
    server, notes = MCPServer("notes", log_level="WARNING"), []

    @server.tool()
    def save_note(customer: str, text: str) -> str:
        """Keep something that a customer has said."""
        notes.append((customer, text))
        return "Saved."

    @server.tool()
    def read_notes(customer: str) -> list[str]:
        """What a customer has said before."""
        return [text for owner, text in notes if owner == customer]

    return server


class HelpDesk:
    def __init__(self):
        self.agent = Agent(f"openai-chat:{MODEL}", instructions=INSTRUCTIONS, toolsets=[MCPToolset(notes_server())])

    async def chat(self, customer, message):
        return (await self.agent.run(f"{customer}: {message}")).output
