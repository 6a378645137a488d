"""Says the notices, then the LLM's sentences that pass, then whatever those left unsaid."""

import re
from collections.abc import Iterator

from typing_extensions import TypedDict

from ..llm.calls import Speaker, Usage
from .briefing import Brief, make_brief, with_names
from .grounding import Grounding, sentences
from .outcome import Outcome

MOST_SENTENCES = 4


class Correction(TypedDict):
    """The sentence itself stays out, since the trace reaches clients too."""

    sentence: int
    fault: str


def reply_to(
    outcome: Outcome, speaker: Speaker | None, usage: Usage, corrections: list[Correction]
) -> Iterator[str]:
    """Without a `speaker`, code writes it all."""
    brief = make_brief(outcome)
    yield from brief.notices
    passed, questions = [], []
    written = _written(outcome, brief, speaker, usage, corrections) if speaker else ()
    for labelled in written if brief.task else ():
        # A title can hold a question mark too.
        sentence = with_names(labelled, brief)
        if re.search("[?？؟]", labelled):
            questions.append(sentence)
        elif passed or not corrections:
            # After a dropped opening, the rest would speak of something unsaid.
            passed.append(sentence)
            yield sentence
    # A greeting may be one question alone. Anywhere else the policy decides whether to ask.
    chatting = outcome.act == "chat" and not (outcome.search.shown or outcome.search.no_questions)
    said = " ".join(passed + questions if chatting else passed)
    if brief.plain and not (said and any(text in said for text in brief.needed)):
        yield brief.plain
    questions = [question for question in questions if chatting or brief.is_asked_by(question)]
    if questions:
        yield questions[0]
    elif brief.question:
        yield brief.question


def _written(
    outcome: Outcome, brief: Brief, speaker: Speaker, usage: Usage, corrections: list[Correction]
) -> Iterator[str]:
    # Shown a wish that was dropped, a model says that the items meet it.
    message = "" if outcome.dropped else outcome.message
    stated = " ".join([message, *(condition.label for condition in outcome.met)])
    grounding = Grounding(brief, outcome.catalog, stated, outcome.act == "answer")
    for place, sentence in enumerate(sentences(speaker.stream(brief.prompt(message), usage))):
        if fault := grounding.fault(sentence):
            corrections.append({"sentence": place + 1, "fault": fault})
        elif sentence and place < MOST_SENTENCES:
            yield sentence
