"""The reply to "Why this answer?", for chat and the terminal."""

from rag_engine.answer import Answer
from rag_engine.language import shorten, without_targets


def explanation(answer: Answer) -> str:
    usage = answer.usage
    lines = [f"About the answer to: {shorten(answer.question, 200)}", f"Confidence {answer.confidence:.0%}."]
    if answer.standalone != answer.question:
        lines.append(f"Understood as: {answer.standalone}")
    lines += ["", "Steps"]
    lines += [f"• {step.step}: {step.detail} ({step.seconds:.1f} s)" for step in answer.trace]
    if answer.citations:
        lines += ["", "Sources"]
    for number, cited in enumerate(answer.citations, 1):
        lines.append(f"[{number}] {cited.label}: “{shorten(without_targets(cited.quote), 300)}”")
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    return "\n".join([*lines, "", f"Time {usage.seconds:.1f} s. Model calls: {usage.model_calls}, with {tokens}."])
