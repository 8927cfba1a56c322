"""Users' text and answers, as lines that are safe to print."""

from typing import Any


def one_line(text: str) -> str:
    """Users' text cannot break a line or steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def answer_lines(answers: list[Any], digits: int) -> list[str]:
    """One line for each row, with tabs between several targets. Labels have no `digits`."""

    def text(answer: Any) -> str:
        if isinstance(answer, list):
            return "\t".join(map(text, answer))
        return f"{answer:.{digits}g}" if digits else one_line(str(answer))

    return list(map(text, answers))
