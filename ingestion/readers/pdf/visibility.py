"""Leave out text that a person who opens the file does not see."""

from contextlib import closing
from typing import Any

import pypdfium2.raw as api

from ingestion.readers.pdf import graphics
from ingestion.readers.pdf.geometry import Box, Ink, Word

_PIXELS = 600


def remove_hidden(by_angle: dict[int, list[Word]], page: Any, drawing: graphics.Drawing, upright: Any) -> bool:
    """Gives whether any letter or digit was hidden."""
    hidden: list[Word] = []
    for angle, words in by_angle.items():
        turn = graphics.upright(angle)
        paper = Box(*turn.on_rect(*page.get_bbox()))
        # Each of these transforms is its own inverse.
        pictures = [Box(*upright.multiply(turn).on_rect(*box)) for box in drawing.pictures]
        gone = [word for word in words if not paper.holds(word)]
        gone += _unprinted(words, pictures, drawing.segments)
        white = [word for word in words if word.ink is Ink.WHITE and not any(box.holds(word) for box in pictures)]
        gone += _on_white(white, page, turn) if white else []
        taken = set(map(id, gone))
        words[:] = [word for word in words if id(word) not in taken]
        hidden += gone
    return any(character.isalnum() for word in hidden for character in word.text)


def _unprinted(words: list[Word], pictures: list[Box], segments: int) -> list[Word]:
    """Those without ink, unless they spell out a scan, or letters that are drawn as shapes."""
    unprinted = [word for word in words if word.ink is Ink.NONE]
    if len(unprinted) == len(words) and segments > 50:
        return []
    for box in pictures:
        covered = sum(map(box.holds, unprinted))
        if covered and covered >= sum(box.holds(word) for word in words if word.ink is not Ink.NONE):
            unprinted = [word for word in unprinted if not box.holds(word)]
    return unprinted


def _on_white(words: list[Word], page: Any, turn: Any) -> list[Word]:
    """Only drawing the page tells what is behind them: it may be a gradient, a pattern or a clipped shape."""
    scale = _PIXELS / max(*page.get_size(), 1)
    found = []
    with closing(page.render(scale=scale, grayscale=True, force_bitmap_format=api.FPDFBitmap_Gray)) as bitmap:
        pixels, places = bitmap.to_numpy(), bitmap.get_posconv(page)
        for word in words:
            corners = (word.left, word.y), (word.right, word.y - word.size * 0.7)
            xs, ys = zip(*(places.to_bitmap(*turn.on_point(*corner)) for corner in corners), strict=True)
            behind = pixels[max(min(ys), 0) : max(ys) + 1, max(min(xs), 0) : max(xs) + 1]
            if (behind >= graphics.NEARLY_WHITE).sum() > behind.size * 0.7:
                found.append(word)
    return found
