"""Mission XML as a tree: parsed safely, checked against Malmo's schemas, and read by name."""

import math
import os
from functools import cache
from pathlib import Path

from lxml import etree

from core.errors import InputError

NAMESPACE = "http://ProjectMalmo.microsoft.com"
SCHEMA_VARIABLE = "MALMO_XSD_PATH"
MOST_ELEMENTS = 50_000
LARGEST_NUMBER = 2**31 - 1
_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"

Element = etree._Element


class MissionError(InputError):
    """A fault at a line of a mission. The reader adds the file's name."""

    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(f"line {line or 1}: {cause}")


def new_parser(recover: bool = False) -> etree.XMLParser:
    return etree.XMLParser(
        recover=recover,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
    )


def parse(xml: bytes) -> Element:
    # Missions copied out of a Python string often begin with a blank line.
    stripped = xml.lstrip()
    blank_lines = xml.count(b"\n", 0, len(xml) - len(stripped))
    try:
        root = etree.fromstring(stripped, new_parser())
    except etree.XMLSyntaxError as error:
        cause = error.msg.partition(", line ")[0]
        raise MissionError(
            (error.lineno or 1) + blank_lines, f"the XML is not well-formed: {cause}."
        ) from None
    return within_limits(root)


def within_limits(root: Element) -> Element:
    if root.getroottree().docinfo.doctype:
        raise MissionError(1, "a mission needs no DOCTYPE or entities. Remove them.")
    if root.xpath("count(//*)") > MOST_ELEMENTS:
        raise MissionError(1, f"it has more than the limit of {MOST_ELEMENTS:,} elements.")
    return root


def validate(root: Element) -> None:
    """Check against Malmo's schemas, where the user has said where they are."""
    if folder := os.environ.get(SCHEMA_VARIABLE):
        schema = load_schema(Path(folder), name_of(root))
        if not schema.validate(root):
            first = schema.error_log[0]
            cause = first.message.replace(f"{{{NAMESPACE}}}", "")
            raise MissionError(first.line, f"Malmo's schema rejects it. {cause:.300}")


@cache
def load_schema(folder: Path, root_name: str) -> etree.XMLSchema:
    try:
        return etree.XMLSchema(file=folder / f"{root_name}.xsd")
    except (OSError, etree.LxmlError) as error:
        raise InputError(
            f"{SCHEMA_VARIABLE} is {folder}, which has no usable {root_name}.xsd. "
            "Point it at Malmo's Schemas folder, or unset it."
        ) from error


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def type_of(element: Element) -> str:
    """Its name, or the one that `<DrawObjectType xsi:type="DrawBlock">` stands for."""
    return element.get(_XSI_TYPE, name_of(element)).rpartition(":")[2]


def find_all(parent: Element, path: str) -> list[Element]:
    return parent.findall(path, {"": NAMESPACE})


def find(parent: Element, path: str) -> Element | None:
    return parent.find(path, {"": NAMESPACE})


def require(parent: Element, path: str) -> Element:
    found = find(parent, path)
    if found is None:
        raise MissionError(parent.sourceline, f"{name_of(parent)} has no {path}.")
    return found


def text_of(parent: Element, path: str) -> str:
    return parent.findtext(path, "", {"": NAMESPACE}).strip()


def flag(parent: Element, path: str, default: bool) -> bool:
    return is_true(text_of(parent, path) or str(default))


def is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")


def attribute(element: Element, name: str) -> str:
    value = element.get(name)
    if value is None:
        raise MissionError(element.sourceline, f"{name_of(element)} needs the attribute {name}.")
    return value.strip()


def number(element: Element, name: str | None = None, default: float | None = None) -> float:
    """The number in the attribute `name`, or else in the element's text."""
    if name and default is not None and element.get(name) is None:
        return default
    text = attribute(element, name) if name else element.text or ""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST_NUMBER:
        what = f"{name} of {name_of(element)}" if name else name_of(element)
        raise MissionError(
            element.sourceline, f"{what} is '{text:.40}', which is no usable number."
        )
    return value


def integer(element: Element, name: str | None = None) -> int:
    value = number(element, name)
    if not value.is_integer():
        raise MissionError(
            element.sourceline, f"{name or name_of(element)} must be a whole number."
        )
    return int(value)
