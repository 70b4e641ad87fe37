"""Valid missions that between them have every element and attribute of Malmo's real schemas."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from core.experiment.files import PRESET_FOLDER
from core.experiment.mission.document import NAMESPACE, name_of, parse

XS = "{http://www.w3.org/2001/XMLSchema}"
GROUPS = ("sequence", "all", "choice")
# Values that suit a fight come before the first names in a list.
PREFERRED_NAMES = ("stone", "dirt", "Skeleton", "Zombie")
VALUES = {
    "xs:boolean": ["true", "false"],
    "xs:hexBinary": ["00ff00", "0000ff"],
    **{kind: ["2", "3", "7"] for kind in ("xs:int", "xs:integer")},
    **{kind: ["2", "3", "0.5"] for kind in ("xs:decimal", "xs:double")},
    **{kind: ["sample", "other"] for kind in ("xs:string", "xs:token", "xs:Name", "xs:anyURI")},
}


class Sample(NamedTuple):
    path: tuple[str, ...]
    attribute: str | None
    xml: bytes


class Place(NamedTuple):
    """The declarations that are alternatives for one place among an element's children."""

    declarations: dict
    required: bool
    repeats: bool


def samples(schema_folder: Path) -> Iterator[Sample]:
    """The one-zombie mission with each element, and with each attribute at an unusual value.

    The first element at `path` is the one meant. One that the mission has already is left as it is.
    """
    schema = SchemaFiles(schema_folder)
    mission = parse((PRESET_FOLDER / "one-zombie.xml").read_bytes())
    return _walk(schema, mission, ("Mission",), schema.definitions["element", "Mission"])


def element_at(root, path):
    return root.find("/".join([".", *path[1:]]), {"": NAMESPACE})


def _walk(schema, root, path, declaration):
    yield Sample(path, None, etree.tostring(root))
    for name, attribute in schema.attributes(declaration).items():
        changed = deepcopy(root)
        element = element_at(changed, path)
        if name == "generatorString":
            element.set(name, "3;7,2*1,2;1;")
        else:
            element.set(name, schema.value(attribute, unlike=element.get(name)))
        yield Sample(path, name, etree.tostring(changed))
    places = schema.places(declaration)
    for index, place in enumerate(places):
        for name, child in place.declarations.items():
            changed = deepcopy(root)
            if element_at(changed, (*path, name)) is None:
                _insert(element_at(changed, path), schema.smallest(child), places, index)
            yield from _walk(schema, changed, (*path, name), child)


def _insert(parent, child, places, index):
    if not places[index].repeats:
        parent[:] = [old for old in parent if name_of(old) not in places[index].declarations]
    earlier = {name for place in places[: index + 1] for name in place.declarations}
    parent.insert(sum(name_of(old) in earlier for old in parent), child)


class SchemaFiles:
    """Reads only the parts of XML Schema that Malmo uses."""

    def __init__(self, folder):
        self.definitions = {
            (name_of(node), node.get("name")): node
            for file in ("Mission", "MissionHandlers", "Types")
            for node in etree.parse(Path(folder) / f"{file}.xsd").getroot().iterfind("*[@name]")
        }
        self.values = cache(self.values)

    def smallest(self, declaration):
        element = etree.Element(f"{{{NAMESPACE}}}{declaration.get('name')}")
        for name, attribute in self.attributes(declaration).items():
            if attribute.get("use") == "required":
                element.set(name, self.value(attribute))
        for place in self.places(declaration):
            if place.required:
                element.append(self.smallest(next(iter(place.declarations.values()))))
        if self.values(declaration):
            element.text = self.value(declaration)
        return element

    def attributes(self, declaration):
        found = self._parts(declaration, "attribute")
        return {attribute.get("name"): attribute for attribute in found}

    def places(self, declaration):
        # A restriction replaces the content of its base, which comes after it.
        groups = list(self._parts(declaration, *GROUPS))
        return list(self._places(groups[0])) if groups else []

    def value(self, declaration, unlike=None):
        usual = (declaration.get("default"), unlike)
        return next(value for value in self.values(declaration) if value not in usual)

    def values(self, node):
        """Valid texts for a declaration or a type. There are none if it takes no text."""
        if listed := [item.get("value") for item in node.iterfind(f"{XS}enumeration")]:
            return [name for name in PREFERRED_NAMES if name in listed] + listed
        if node.find(f"{XS}pattern") is not None:
            return ["2"]
        found = []
        for key in ("type", "base", "itemType", "memberTypes"):
            for name in node.get(key, "").split():
                if name in VALUES:
                    found += VALUES[name]
                elif ("simpleType", name) in self.definitions:
                    found += self.values(self.definitions["simpleType", name])
        for child in node.iterchildren(f"{XS}*"):
            if name_of(child) not in (*GROUPS, "attribute", "annotation"):
                found += self.values(child)
        for limit in node.iterfind(f"{XS}minInclusive"):
            found = [value for value in found if float(value) >= float(limit.get("value"))]
        for limit in node.iterfind(f"{XS}maxInclusive"):
            found = [value for value in found if float(value) <= float(limit.get("value"))]
        return found

    def _parts(self, node, *kinds):
        """An element's attributes or content, with those of the types that it builds on."""
        for child in node.iterchildren(f"{XS}*"):
            kind = name_of(child)
            if kind in kinds:
                yield child
            elif kind in ("group", "attributeGroup"):
                yield from self._parts(self.definitions[kind, child.get("ref")], *kinds)
            elif kind not in (*GROUPS, "attribute", "annotation"):
                yield from self._parts(child, *kinds)
        base = self.definitions.get(("complexType", node.get("type") or node.get("base")))
        if base is not None:
            yield from self._parts(base, *kinds)

    def _places(self, node):
        children = list(node.iterchildren(f"{XS}element", f"{XS}choice"))
        if name_of(node) in ("sequence", "all"):
            for child in children:
                yield from self._places(child)
            return
        options = children if name_of(node) == "choice" else [node]
        yield Place(
            {found.get("name"): found for option in options for found in self._resolve(option)},
            required=all(part.get("minOccurs") != "0" for part in (node, *options)),
            repeats=node.get("maxOccurs") == "unbounded",
        )

    def _resolve(self, element):
        """The declaration that is meant, after those that may be used instead of it."""
        if not (name := element.get("ref")):
            return [element]
        others = [
            node for node in self.definitions.values() if node.get("substitutionGroup") == name
        ]
        return [*others, self.definitions["element", name]]
