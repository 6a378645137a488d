"""Splits streamed text into sentences."""

from collections.abc import Iterable, Iterator

from ...catalog.prose import SENTENCE_END


def sentences(pieces: Iterable[str]) -> Iterator[str]:
    """Each as soon as it ends."""
    text = ""
    for piece in pieces:
        text += piece
        # What follows an end has to be seen, since "e.g. this" goes on.
        while (end := SENTENCE_END.search(text)) and end.end() < len(text):
            sentence, text = text[: end.start()].strip(), text[end.end() :]
            yield from filter(None, [sentence])
    yield from filter(None, [text.strip()])
