import random
import time
from copy import deepcopy
from functools import cache

import pytest

from core.experiment.files import PRESET_FOLDER
from core.experiment.mission import grammar, vocabulary
from core.experiment.mission.document import MissionError, load_schema, name_of, parse
from core.experiment.mission.repair import parse_with_repairs
from core.experiment.mission.schema import check_schema
from tests.experiment.schema_walk import Sample, SchemaFiles, element_at, samples
from tests.helpers import mission_with

ZOMBIE = '<DrawEntity x="0.5" y="4" z="7.5" type="Zombie"/>'
GENERATOR = '<FlatWorldGenerator generatorString="3;7,2*3,2;1;"/>'
STATS = "<ObservationFromFullStats/>"
XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
TEXTS = [
    *("", " ", " 2 ", " stone", "RED ", "stone dirt", "Pig Cow", "a b", "move tp", "\u00a02"),
    *"""-361 -360 -91 -90 -1 0 1 +2 3 6 7 39 40 50 51 64 65 90 91 360 361 23999 24000 2147483647
    2147483648 -2147483649 0.5 1.5 2. .5 . 1e-1 1_0 INF true True random turnbased 00ff00 00ff0
    stone Lava bow chest wall_sign Zombie Boat Arrow RED UP oak move quit PER_TICK rain""".split(),  # noqa: SIM905
]


@cache
def all_samples(shared):
    return list(samples(shared / "schemas"))


def fault_in(root):
    try:
        check_schema(root)
    except MissionError as error:
        return str(error)
    return None


def assert_same_verdict(shared, root):
    real = load_schema(shared / "schemas", name_of(root))
    fault = fault_in(root)
    assert (fault is None) == real.validate(root), (fault, str(real.error_log)[:400])


def mutations(sample, rng, texts=3):
    """Copies of a sample, each with one change to its element or attribute."""
    name = sample.attribute
    chosen = rng.sample(TEXTS, texts)
    if name:
        changes = [lambda e, text=text: e.set(name, text) for text in chosen]
        changes += [lambda e: e.attrib.pop(name)]
    else:
        changes = [lambda e, text=text: setattr(e, "text", text or None) for text in ["", *chosen]]
        changes += [lambda e: e.set(rng.choice(["x", "type", "description", "seed"]), "2")]
        changes += [lambda e: e.__delitem__(slice(None))]
    if not name and len(sample.path) > 1:
        changes += [
            lambda e: e.getparent().remove(e),
            lambda e: e.addnext(deepcopy(e)),
            lambda e: e.getparent().insert(0, e),
            lambda e: e.getparent().append(e),
            lambda e: e.getparent().append(deepcopy(rng.choice(list(e.getroottree().iter())))),
            lambda e: setattr(e, "tail", "stray"),
            lambda e: setattr(e, "tag", name_of(e)),
        ]
    original = parse(sample.xml)
    for change in changes:
        root = deepcopy(original)
        change(element_at(root, sample.path))
        yield root


@pytest.mark.parametrize("file", sorted(PRESET_FOLDER.glob("*.xml")), ids=lambda file: file.stem)
def test_presets_are_accepted(file):
    check_schema(parse(file.read_bytes()))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"air"', '"Lava"', 20, "'Lava', which is not a known block. Did you mean lava?"),
        ('"Zombie"', '"minecraft:zombie"', 21, "Did you mean Zombie?"),
        ('slot="0"', 'slot="40"', 32, "not a whole number from 0 to 39"),
        ('x1="-11"', 'x1="-11.0"', 19, "x1 of DrawCuboid is '-11.0'"),
        (">clear<", ">sunny<", 12, "one of normal, clear, rain, thunder"),
        ("<Weather>", "<AllowedMobs>Pig cow</AllowedMobs><Weather>", 12, "Did you mean Cow?"),
        (' z="7.5"', "", 21, "DrawEntity needs the attribute z"),
        ("turnSpeedDegs", "turnSpeed", 37, "Did you mean turnSpeedDegs?"),
        (STATS, "<ObservationFromFulStats/>", 36, "Did you mean ObservationFromFullStats?"),
        (STATS, STATS * 2, 36, "takes only one ObservationFromFullStats"),
        (STATS, ZOMBIE, 36, "DrawEntity belongs in DrawingDecorator, not in AgentHandlers"),
        (STATS, '<ObservationFromRay xmlns=""/>', 36, "not in Malmo's namespace"),
        (STATS, "<ObservationFromRay>x</ObservationFromRay>", 36, "takes no text"),
        (ZOMBIE, ZOMBIE + "oops", 21, "stray text 'oops'"),
        ("<Name>Fighter</Name>", "", 27, "AgentSection is incomplete. It needs Name"),
        (GENERATOR, GENERATOR + "<DrawingDecorator/>", 16, "DrawingDecorator is empty"),
        (GENERATOR, GENERATOR + "<BiomeGenerator/>", 16, "only one generator"),
        (
            GENERATOR,
            f"<DrawingDecorator>{ZOMBIE}</DrawingDecorator>{GENERATOR}",
            16,
            "the generator must come before DrawingDecorator",
        ),
        ("ProjectMalmo", "Other", 2, "a mission starts <Mission"),
    ],
)
def test_a_refusal_names_line_cause_and_cure(tmp_path, old, new, line, cause):
    fault = fault_in(parse(mission_with(tmp_path, (old, new)).read_bytes()))
    assert fault.startswith(f"line {line}: Malmo's schema rejects it: ")
    assert cause in fault


@pytest.mark.parametrize(
    "replacement",
    [
        ("<Mission ", f'<Mission {XSI} xsi:schemaLocation="a Mission.xsd" '),
        ("<DrawEntity ", f'<DrawObjectType {XSI} xsi:type="DrawEntity" '),
        (">18000<", "> +18000\n<"),
        ("<Weather>clear</Weather>", "<Weather/>"),
    ],
)
def test_unusual_but_valid_forms_are_accepted(tmp_path, replacement):
    check_schema(parse(mission_with(tmp_path, replacement).read_bytes()))


def test_a_large_drawing_is_checked_quickly(tmp_path):
    blocks = (f'<DrawBlock x="{n % 200}" y="9" z="{n // 200}" type="air"/>' for n in range(20_000))
    root = parse(mission_with(tmp_path, (ZOMBIE, "".join(blocks))).read_bytes())
    start = time.process_time()
    check_schema(root)
    assert time.process_time() - start < 0.5  # several times the usual, for slow machines


def test_the_samples_are_valid_and_cover_exactly_our_grammar(shared):
    def everything(path, rule):
        yield from ((path, attribute) for attribute in (None, *rule.attributes))
        for group in rule.groups:
            for name, child in group.rules.items():
                yield from everything((*path, name), child)

    for sample in all_samples(shared):
        root = parse(sample.xml)
        load_schema(shared / "schemas", "Mission").assertValid(root)
        check_schema(root)
        assert sample.attribute in (None, *element_at(root, sample.path).attrib)
    walked = {(sample.path, sample.attribute) for sample in all_samples(shared)}
    assert walked == set(everything(("Mission",), grammar.MISSION))


def test_changed_samples_get_the_verdict_of_the_real_schema(shared):
    rng = random.Random(0)
    for sample in all_samples(shared):
        for root in mutations(sample, rng):
            assert_same_verdict(shared, root)


def test_a_changed_mission_init_gets_the_verdict_of_the_real_schema(shared):
    xml = (shared / "missions" / "11-recorded-mission-init.xml").read_bytes()
    rng = random.Random(0)
    for element in parse(xml).iter():
        path = tuple(name_of(e) for e in [element, *element.iterancestors()])[::-1]
        for attribute in (None, *element.attrib) if "Mission" not in path[:-1] else ():
            for root in mutations(Sample(path, attribute, xml), rng):
                assert_same_verdict(shared, root)


def test_real_missions_get_the_verdict_of_the_real_schema(shared):
    for folder in ("missions", "census", "small-missions"):
        files = list((shared / folder).glob("*.xml"))
        assert files
        for file in files:
            assert_same_verdict(shared, parse_with_repairs(file.read_bytes())[0])


def test_the_names_are_those_of_the_real_schema(shared):
    schema = SchemaFiles(shared / "schemas")
    ours = {
        "BlockType": vocabulary.BLOCK_NAMES,
        "ItemType": vocabulary.ITEM_NAMES,
        "EntityTypes": vocabulary.ENTITY_NAMES,
        "NonLivingEntityTypes": vocabulary.LIFELESS_ENTITY_NAMES,
        "ContainerType": vocabulary.CONTAINER_NAMES,
        "SignType": vocabulary.SIGN_NAMES,
        "Colour": vocabulary.COLOUR_NAMES,
        "Facing": vocabulary.FACE_NAMES,
        "Variation": vocabulary.VARIANT_NAMES,
        **{handler[:-1]: names for handler, names in vocabulary.COMMANDS_OF_HANDLER.items()},
    }
    for kind, names in ours.items():
        assert names == set(schema.values(schema.definitions["simpleType", kind])), kind
