"""Add documents, then search them and ask about them: python examples/quickstart.py bot/samples"""

import sys

import bot

for added in bot.ingest(sys.argv[1:]):
    print(added.status, added.source, added.reason or "")

for passage in bot.search("expense claims", top_k=2):
    print(f"{passage.score:.2f} {passage.title}")

answer = bot.ask("How soon must I submit an expense claim?")
print(f"{answer.status} ({answer.confidence:.0%}): {answer.text}")
for number, citation in enumerate(answer.citations, 1):
    print(f"[{number}] {citation.title}")
