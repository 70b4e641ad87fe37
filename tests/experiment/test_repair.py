import codecs

import pytest
from lxml import etree

from core.experiment.files import PRESET_FOLDER
from core.experiment.mission.document import MissionError, find, parse
from core.experiment.mission.repair import parse_with_repairs
from core.experiment.mission.schema import check_schema
from tests.helpers import mission_with

GOOD = (PRESET_FOLDER / "one-zombie.xml").read_text()
ZOMBIE = '<DrawEntity x="0.5" y="4" z="7.5" type="Zombie"/>'
MISSPELT = ("</Time>", "</time>")
NO_SPACE = ('y="4" z="7.5"', 'y="4"z="7.5"')
UNCLOSED = ("</Mission>", "")
ENCODINGS = {
    "utf-8": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
    "latin-1": lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
}


def contents(root):
    return [
        (e.tag, e.items(), (e.text or "").strip(), (e.tail or "").strip(), len(e))
        for e in root.iter()
    ]


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_well_formed_xml_has_no_notes(encode):
    root, notes = parse_with_repairs(encode(GOOD))
    assert (etree.tostring(root), notes) == (etree.tostring(parse(encode(GOOD))), [])


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(
    ("replacement", "line", "repair"),
    [
        (MISSPELT, 11, "wrong name"),
        (("</Time>", "</Weather>"), 11, "wrong name"),
        (NO_SPACE, 21, "missing space"),
        (UNCLOSED, 41, "closing tag of Mission"),
        (("lamps,", "lamps --"), 18, "comment"),
        (("<Mission ", '<?xml version="1.0"?><Mission '), 2, "declaration"),
    ],
)
def test_a_repair_loses_nothing(encode, replacement, line, repair):
    good = GOOD.replace("Fighter", "Zoé &amp; &#65; &lt;<![CDATA[&lt;]]>").replace(
        ";1;", "&quot;&amp;"
    )
    root, [note] = parse_with_repairs(encode(good.replace(*replacement)))
    assert contents(root) == contents(parse(good.encode()))
    assert f"line {line}:" in note
    assert repair in note
    assert find(root, ".//DrawEntity").sourceline == 21


def test_bare_characters_are_kept_as_text(tmp_path):
    replacements = [("Fighter", "A & B<![CDATA[ & ]]>"), ("3;7,2*3,2;1;", "a<b &c; &amp;")]
    root, notes = parse_with_repairs(mission_with(tmp_path, *replacements).read_bytes())
    assert find(root, ".//Name").text == "A & B & "
    assert find(root, ".//FlatWorldGenerator").get("generatorString") == "a<b &c; &"
    assert len(notes) == 2


def test_each_kind_of_repair_has_one_note(tmp_path):
    file = mission_with(tmp_path, MISSPELT, ('" z', '"z'), UNCLOSED)
    root, notes = parse_with_repairs(file.read_bytes())
    assert contents(root) == contents(parse(GOOD.encode()))
    assert len(notes) == 3
    assert notes[1].endswith(
        "line 19: a missing space between two attributes was added (6 times in all)."
    )


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_leading_blank_lines_are_counted(mark):
    root, notes = parse_with_repairs(mark + b"\n\n " + GOOD.encode())
    assert find(root, ".//DrawEntity").sourceline == 23
    assert len(notes) == bool(mark)
    assert (
        "line 13:" in parse_with_repairs(mark + b"\n\n" + GOOD.replace(*MISSPELT).encode())[1][-1]
    )


@pytest.mark.parametrize("other_fault", [("", ""), MISSPELT], ids=["alone", "after a repair"])
@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("not XML", 1, "not well-formed"),
        ("\0\1\2<<&", 1, "not well-formed"),
        (GOOD.partition(ZOMBIE)[0], 21, "ends inside DrawingDecorator of line 17"),
        (GOOD.replace("</DrawingDecorator>", ""), 25, "DrawingDecorator of line 17 is still open"),
        (GOOD.replace("</AgentSection>", ""), 40, "AgentSection of line 27 is still open"),
        (GOOD.replace('"Zombie"/>', '"Zombie">'), 22, "DrawEntity of line 21 is still open"),
        (GOOD.replace("<DrawingDecorator>", ""), 22, "at </DrawingDecorator>"),
        (GOOD.replace('z="7.5"', "z=7.5"), 21, "not well-formed"),
        (GOOD.replace('z="7.5"', 'z="7.5" z="1"'), 21, "redefined"),
        (GOOD + "<AgentSection/>", "4[01]", "(Extra content|more after the end)"),
        (GOOD.replace(ZOMBIE, "<a>" * 5000 + "</a>" * 5000), 21, "not well-formed"),
        (GOOD.replace(ZOMBIE, "<a></b>" * 200), "(11|21)", "100 or more faults"),
        (GOOD.replace(ZOMBIE, "<a/>" * 50_000), 1, "limit of 50,000"),
        (GOOD.replace("<Mission ", '<!DOCTYPE m [<!ENTITY a "b">]><Mission '), 1, "no DOCTYPE"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_cannot_be_read_whole_is_refused(text, line, cause, other_fault):
    with pytest.raises(MissionError, match=f"^line {line}: .*{cause}"):
        parse_with_repairs(text.replace(*other_fault).encode())


@pytest.mark.parametrize("other_fault", [("", ""), MISSPELT], ids=["alone", "after a repair"])
def test_a_file_cut_off_anywhere_before_its_last_tag_is_refused(other_fault):
    data = GOOD.replace(*other_fault).encode()
    for length in range(data.index(b"</AgentSection>") + len(b"</AgentSection>")):
        with pytest.raises(MissionError):
            parse_with_repairs(data[:length])


@pytest.mark.parametrize(
    ("file", "old", "new", "line"),
    [
        ("small-missions/misspelt-closing-tag", b"Condition>", b"Conditions>", 7),
        ("small-missions/byte-order-mark-and-blank-line", codecs.BOM_UTF8, b"", 1),
        ("missions/10-archery-truncated", b"</AgentSection>", b"</AgentSection></Mission>", 61),
        ("missions/19-lava-traps-bad-tag", b"Condition>", b"Conditions>", 16),
        ("missions/20-glass-roof-missing-space", b'"description', b'" description', 27),
    ],
)
def test_real_missions_read_as_if_corrected_by_hand(shared, file, old, new, line):
    data = (shared / f"{file}.xml").read_bytes()
    root, [note] = parse_with_repairs(data)
    assert contents(root) == contents(parse(data.replace(old, new)))
    assert f"line {line}:" in note
    check_schema(root)
