"""One turn of an agent on LangChain. It knows nothing of Transom."""

import argparse
import json
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.messages import HumanMessage, messages_from_dict, messages_to_dict
from langchain_openai import ChatOpenAI

SAVED = Path("conversation.json")


def read_file(path: str) -> str:
    """Gives the text of a file."""
    return Path(path).read_text()


parser = argparse.ArgumentParser()
parser.add_argument("--model", default="gpt-5.4")
parser.add_argument("--compact", action="store_true")
parser.add_argument("--no-tools", action="store_true")
parser.add_argument("prompt")
arguments = parser.parse_args()

model = ChatOpenAI(model=arguments.model)
summarising = SummarizationMiddleware(model, trigger=("messages", 10), keep=("messages", 6))
agent = create_agent(
    model,
    tools=[] if arguments.no_tools else [read_file],
    system_prompt="You read what you are given.",
    middleware=[summarising] if arguments.compact else [],
)

history = messages_from_dict(json.loads(SAVED.read_text())) if SAVED.exists() else []
messages = agent.invoke({"messages": [*history, HumanMessage(arguments.prompt)]})["messages"]
SAVED.write_text(json.dumps(messages_to_dict(messages)))
print(messages[-1].text)
