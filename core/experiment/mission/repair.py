"""Reads XML that is not well-formed but that Malmo's client accepts, and says what was repaired.

libxml2's recovery returns a tree for almost anything, and leaves out what it cannot read. So only
the faults after which its tree is complete are allowed, and every other fault is an error.
"""

import codecs
import difflib
import re
from collections.abc import Iterator

from lxml import etree

from core.experiment.mission.document import (
    Element,
    MissionError,
    name_of,
    new_parser,
    within_limits,
)

# libxml2 stops reporting after this many faults, so a harmful one could go unseen.
MOST_FAULTS = 100

_START = re.compile(rb"(\xef\xbb\xbf)?(\s*)(<\?xml\s[^>]*\?>)?")
_ATTRIBUTE = re.compile(rb"""(\s*+)([\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))""")
_AMPERSAND = rb"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)"
_UNESCAPED = re.compile(_AMPERSAND + rb"|<")
_MARKUP = re.compile(
    rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?.*?(?:\?>|\Z)"
    rb"|</(?P<closing>[^<>\s]*+)\s*+>"
    rb"|<(?P<opening>[\w:.-]++)(?P<attributes>(?:%b)*+)\s*+(?P<empty>/)?>"
    rb"|(?P<ampersand>%b)" % (_ATTRIBUTE.pattern, _AMPERSAND),
    re.DOTALL,
)
_ENTITY = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&[a-z]+;", re.DOTALL)
_NUMBERED = {
    b"&amp;": b"&#38;",
    b"&lt;": b"&#60;",
    b"&gt;": b"&#62;",
    b"&quot;": b"&#34;",
    b"&apos;": b"&#39;",
}
_HARMLESS_FAULTS = {
    "ERR_TAG_NAME_MISMATCH": "a closing tag with the wrong name was read as the right one",
    "ERR_TAG_NOT_FINISHED": "the missing closing tag of Mission was added",
    "ERR_RESERVED_XML_NAME": "an XML declaration that is not at the start was skipped",
    "ERR_HYPHEN_IN_COMMENT": "a comment that contains -- was skipped",
}

Repair = tuple[int, str]  # the line, and what was done there


def parse_with_repairs(data: bytes) -> tuple[Element, list[str]]:
    """The root, and one note for each kind of repair. Lines are those of `data`."""
    data, repairs = _declaration_first(data)
    try:
        root = etree.fromstring(data, new_parser())
    except etree.XMLSyntaxError:
        data, edits = _keep_attributes_and_text(_as_bytes_with_ascii_markup(data))
        root, recoveries = _recover(data)
        repairs += edits + recoveries
    return within_limits(root), list(_notes(repairs))


def _declaration_first(data: bytes) -> tuple[bytes, list[Repair]]:
    """Leading blank lines go behind the declaration, so that later lines keep their numbers."""
    start = _START.match(data)
    if not (start and start[2] and start[3]):
        return data, []
    mark, blank, declaration = start.groups(b"")
    # Blank lines alone are usual in a mission copied out of a Python string, and need no note.
    repairs = [(1, "the space between the byte order mark and the XML declaration was skipped")]
    return mark + declaration + blank + data[start.end() :], repairs if mark else []


def _as_bytes_with_ascii_markup(data: bytes) -> bytes:
    """UTF-16 becomes UTF-8, because the patterns here work on bytes."""
    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    try:
        text = data.decode("utf-16")
    except UnicodeDecodeError:
        return data
    return re.sub(r"\A(\s*)<\?xml\s[^>]*\?>", lambda old: "\n" * old[0].count("\n"), text).encode()


def _keep_attributes_and_text(data: bytes) -> tuple[bytes, list[Repair]]:
    """Add the spaces and escapes without which the recovery would drop content."""
    repairs: list[Repair] = []
    pieces: list[bytes] = []
    line, done = 1, 0
    for start, end, replacement, repair in _edits(data):
        line += data.count(b"\n", done, start)
        repairs.append((line, repair))
        pieces += data[done:start], replacement
        done = end
    return b"".join([*pieces, data[done:]]), repairs


def _edits(data: bytes) -> Iterator[tuple[int, int, bytes, str]]:
    for markup in _MARKUP.finditer(data):
        if markup["ampersand"]:
            yield _escape(markup)
        elif markup["attributes"]:
            for attribute in _ATTRIBUTE.finditer(data, *markup.span("attributes")):
                start, end = attribute.span()
                if not attribute[1]:
                    yield start, start, b" ", "a missing space between two attributes was added"
                yield from map(_escape, _UNESCAPED.finditer(data, start, end))


def _escape(character: re.Match[bytes]) -> tuple[int, int, bytes, str]:
    escaped = b"&amp;" if character[0] == b"&" else b"&lt;"
    return *character.span(), escaped, f"a bare {character[0].decode()} was read as text"


def _recover(data: bytes) -> tuple[Element, list[Repair]]:
    if not data.removeprefix(codecs.BOM_UTF8).strip():
        raise _malformed(1, "the file is empty")
    # After a fault, libxml2 drops named entities from text but keeps numbered ones.
    data = _ENTITY.sub(lambda entity: _NUMBERED.get(entity[0], entity[0]), data)
    parser = new_parser(recover=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise _malformed(error.lineno, error.msg.partition(", line ")[0]) from None
    faults = list(parser.error_log.filter_from_errors())
    for fault in faults:
        if fault.type_name not in _HARMLESS_FAULTS or root is None:
            raise _malformed(fault.line, fault.message.strip())
    if len(faults) >= MOST_FAULTS:
        raise _malformed(faults[0].line, f"it has {MOST_FAULTS} or more faults, from here on")
    repairs = {(fault.line, _HARMLESS_FAULTS[fault.type_name]) for fault in faults}
    if _lacks_only_last_tag(data, root):
        repairs.add((_line_at(data, len(data)), _HARMLESS_FAULTS["ERR_TAG_NOT_FINISHED"]))
    return root, list(repairs)


def _lacks_only_last_tag(data: bytes, root: Element) -> bool:
    """Whether Mission is left open. Raises if the tags fail to pair up in any other way.

    After its first fault, libxml2 may not report that the root ends too early or too late.
    """
    unclosed: list[re.Match[bytes]] = []
    wrongly_closed: list[tuple[re.Match[bytes], re.Match[bytes]]] = []
    last_closed, end = b"", len(data)
    for markup in _MARKUP.finditer(data):
        if markup["opening"] and not markup["empty"]:
            unclosed.append(markup)
        elif markup["closing"] is not None and unclosed:
            opening = unclosed.pop()
            last_closed = markup["closing"]
            if opening["opening"] != last_closed:
                wrongly_closed.append((opening, markup))
            if not unclosed:
                end = markup.end()
                break
    rest = _MARKUP.sub(lambda m: b"" if m[0].startswith((b"<!--", b"<?")) else m[0], data[end:])
    if not unclosed and not rest.strip():
        return False
    if len(unclosed) == 1 and name_of(root) == "Mission" and last_closed == b"AgentSection":
        return True
    for opening, closing in wrongly_closed:
        name = closing["closing"][:60].decode(errors="replace")
        # A tag that is only misspelt is not the cause.
        if not difflib.get_close_matches(name, [opening["opening"].decode()], cutoff=0.75):
            raise _malformed(
                _line_at(data, closing.start()),
                f"{_described(opening)} is still open at </{name}>. "
                "Add the tag that is missing, or remove the one too many",
            )
    if unclosed:
        cause = f"the file ends inside {_described(unclosed[-1])}. It may have been cut off"
        raise _malformed(_line_at(data, len(data)), cause)
    raise _malformed(_line_at(data, end), f"there is more after the end of {name_of(root)}")


def _described(opening: re.Match[bytes]) -> str:
    return f"{opening['opening'].decode()} of line {_line_at(opening.string, opening.start())}"


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _malformed(line: int | None, cause: str) -> MissionError:
    return MissionError(line, f"the XML is not well-formed: {cause:.300}.")


def _notes(repairs: list[Repair]) -> Iterator[str]:
    lines_of: dict[str, list[int]] = {}
    for line, repair in sorted(repairs):
        lines_of.setdefault(repair, []).append(line)
    for repair, lines in lines_of.items():
        count = f" ({len(lines):,} times in all)" if len(lines) > 1 else ""
        yield f"The XML is not well-formed at line {lines[0]}: {repair}{count}."
