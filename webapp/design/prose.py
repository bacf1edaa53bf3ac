"""The study's longer texts and its text stimuli, which are Markdown."""

from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

# Without `html`, tags in the text are shown as text.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
# In a stimulus, a link would lead out of the study and a picture would not load, so both stay as
# they were typed. So do line breaks and indents: a poem, or code with no fence, needs them.
_STIMULUS = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["autolink", "image", "link", "newline", "reference"])
)


@cache
def render_prose(text: str) -> Markup:
    blocks = _MARKDOWN.parse(text)
    for link in _inline(blocks, "link_open"):
        link.attrSet("target", "_blank")  # or following it would leave the study before its end
    return _render(blocks)


def render_stimulus(text: str) -> Markup:
    blocks = _STIMULUS.parse(text)
    for block in blocks:
        block.hidden = False  # a list's entries are paragraphs too
    # Nothing is left of, say, a lone `#`, and an answer that exists must not look empty.
    if not any(block.content.strip() for block in blocks):
        return Markup("<p>{}</p>").format(text) if text.strip() else Markup()
    return _render(blocks)


def _render(blocks: list[Token]) -> Markup:
    for block in blocks:
        block.attrs.pop("style", None)  # the page allows no inline styles
        if block.type.startswith("heading"):
            block.tag = "h2"  # below the page's own heading
    return Markup(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))


def dead_references(text: str) -> Iterator[str]:
    """The pictures and links in a text that would not work on the participant's page."""
    blocks = _MARKDOWN.parse(text)
    for picture in _inline(blocks, "image"):
        if not (source := str(picture.attrs["src"])).startswith("data:"):
            yield f"The picture {source!r} would not be shown. Remove it, or link to it on the web."
    for link in _inline(blocks, "link_open"):
        if ":" not in (target := str(link.attrs["href"])):
            yield f"The link to {target!r} leads nowhere. Write a whole address, with https://."


def _inline(blocks: list[Token], kind: str) -> list[Token]:
    return [token for block in blocks for token in block.children or () if token.type == kind]
