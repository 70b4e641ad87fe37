"""Which elements, attributes and values Malmo 0.37 allows in a mission.

The tests compare this description with Malmo's own schemas.
"""

import math

from core.experiment.mission import vocabulary
from core.experiment.mission.notation import (
    ElementRule,
    ValueRule,
    any_number,
    any_order,
    each,
    in_order,
    list_of,
    named,
    numeric,
    one_of,
    one_or_more,
    optional,
    or_empty,
    pattern,
    repeated,
    token,
    word,
)

_DIGITS = "[+-]?[0-9]+"
_DIGITS_WITH_POINT = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"


def _whole(least: float = -(2**31), most: float = 2**31 - 1) -> ValueRule:
    return numeric("a whole number", _DIGITS, least, most)


def _decimal(least: float = -math.inf, most: float = math.inf) -> ValueRule:
    return numeric("a plain decimal number", _DIGITS_WITH_POINT, least, most)


# Values

TEXT = pattern("text", ".*")
FLAG = token("true or false", "true|false|1|0")
WHOLE, COUNT, DECIMAL = _whole(), _whole(0), _decimal()
FRACTION = numeric("a number", f"{_DIGITS_WITH_POINT}(?:[eE]{_DIGITS})?", 0, 1)
IDENTIFIER = token("a name without spaces that starts with a letter", r"(?:[^\W\d]|:)[\w.:-]*")
HEX_COLOUR = token("six hexadecimal digits", "[0-9a-fA-F]{6}")
SEED = pattern("digits or the word random", "random|[0-9]+")
BLOCK = named("a known block", vocabulary.BLOCK_NAMES)
BLOCK_OR_ITEM = named("a known block or item", vocabulary.BLOCK_NAMES | vocabulary.ITEM_NAMES)
ENTITY = named("a known entity", vocabulary.ENTITY_NAMES | vocabulary.LIFELESS_ENTITY_NAMES)
MOBS = list_of(named("a known mob", vocabulary.ENTITY_NAMES))
VARIANT = named("a known variant", vocabulary.VARIANT_NAMES)
COLOUR = named("a known colour", vocabulary.COLOUR_NAMES)
FACE = word(*sorted(vocabulary.FACE_NAMES))
COMMANDS = list_of(
    named("a known command", frozenset[str]().union(*vocabulary.COMMANDS_OF_HANDLER.values()))
)

# Elements that occur in several places

EMPTY = ElementRule()
DESCRIBED = EMPTY.allows(description=TEXT)
TIME_UP = DESCRIBED.needs(timeLimitMs=DECIMAL)
POINT = EMPTY.needs(x=DECIMAL, y=DECIMAL, z=DECIMAL)
CELL = EMPTY.needs(x=WHOLE, y=WHOLE, z=WHOLE)
BOUNDS = in_order(each(min=CELL, max=CELL))
STACK = EMPTY.needs(type=BLOCK_OR_ITEM).allows(variant=VARIANT, colour=COLOUR)
ONE_BLOCK = STACK.needs(type=BLOCK).allows(face=FACE)
_APPEARANCES = EMPTY.allows(variant=list_of(VARIANT), colour=list_of(COLOUR))
BLOCKS = _APPEARANCES.needs(type=list_of(BLOCK))
ITEMS = _APPEARANCES.needs(type=list_of(BLOCK_OR_ITEM))

# The server's section

_AT_CELL = ONE_BLOCK.needs(**CELL.attributes)
_BETWEEN_CELLS = ONE_BLOCK.needs(x1=WHOLE, y1=WHOLE, z1=WHOLE, x2=WHOLE, y2=WHOLE, z2=WHOLE)
DRAWINGS = {
    "DrawBlock": _AT_CELL,
    "DrawCuboid": _BETWEEN_CELLS,
    "DrawLine": _BETWEEN_CELLS.allows(steptype=BLOCK),
    "DrawSphere": _AT_CELL.needs(radius=WHOLE),
    "DrawEntity": POINT.needs(type=ENTITY).allows(
        yaw=DECIMAL, pitch=DECIMAL, xVel=DECIMAL, yVel=DECIMAL, zVel=DECIMAL
    ),
    "DrawItem": _AT_CELL.needs(type=BLOCK_OR_ITEM),
    "DrawSign": _AT_CELL.needs(type=word(*sorted(vocabulary.SIGN_NAMES))).allows(
        line1=TEXT, line2=TEXT, line3=TEXT, line4=TEXT, rotation=WHOLE
    ),
    "DrawContainer": repeated(Object=STACK.allows(quantity=WHOLE))
    .needs(**CELL.attributes, type=named("a known container", vocabulary.CONTAINER_NAMES))
    .allows(variant=VARIANT, colour=COLOUR, face=FACE),
    "DrawObjectType": EMPTY,
}
DRAWING = repeated(**DRAWINGS)

_PROBABILITY = ElementRule(text=DECIMAL).allows(variance=DECIMAL)
_ORIGIN = EMPTY.allows(xOrigin=WHOLE, yOrigin=WHOLE, zOrigin=WHOLE)
_MATERIAL = _APPEARANCES.allows(type=list_of(BLOCK))
_MAZE_BLOCK = _MATERIAL.allows(height=WHOLE, heightVariance=WHOLE)
MAZE = any_order(
    each(
        Seed=SEED,
        AllowDiagonalMovement=or_empty(FLAG),
        SizeAndPosition=_ORIGIN.allows(width=WHOLE, length=WHOLE, height=WHOLE, scale=WHOLE),
        GapProbability=_PROBABILITY,
    ),
    each(**dict.fromkeys(("StartBlock", "EndBlock"), _MAZE_BLOCK.allows(fixedToEdge=FLAG))),
    each(PathBlock=_MAZE_BLOCK, FloorBlock=_MAZE_BLOCK, GapBlock=_MAZE_BLOCK),
    optional(MaterialSeed=SEED, OptimalPathBlock=_MAZE_BLOCK, SubgoalBlock=_MAZE_BLOCK),
    optional(
        Waypoints=in_order(one_of(WaypointBlock=_MAZE_BLOCK, WaypointItem=ITEMS)).needs(
            quantity=WHOLE
        )
    ),
    optional(AddQuitProducer=DESCRIBED, AddNavigationObservations=EMPTY),
)

_SNAKE_BLOCK = _MATERIAL.allows(lifetime=WHOLE, lifetimeVariance=WHOLE)
SNAKE = any_order(
    each(Seed=SEED, SizeAndPosition=_ORIGIN.allows(yMin=WHOLE, yMax=WHOLE)),
    each(FreshBlock=_SNAKE_BLOCK, StaleBlock=_SNAKE_BLOCK),
    each(GapProbability=_PROBABILITY, StairsProbability=_PROBABILITY, TurnProbability=_PROBABILITY),
    each(SpeedInTicks=or_empty(WHOLE), MaxLength=or_empty(WHOLE), MaxStairLength=or_empty(WHOLE)),
    optional(MaterialSeed=SEED),
)

_CLASSROOM_COMPLEXITY = in_order(
    each(building=FRACTION, path=FRACTION, division=FRACTION, obstacle=FRACTION, hint=FRACTION)
)
_CLASSROOM_SPECIFICATION = in_order(
    each(width=_whole(7, 50), height=_whole(7, 50), length=_whole(7, 50)),
    each(
        pathLength=COUNT,
        divisions=any_order(each(southNorth=COUNT, eastWest=COUNT, aboveBelow=COUNT)),
        horizontalObstacles=any_order(
            each(gap=COUNT, bridge=COUNT, door=COUNT, puzzle=COUNT, jump=COUNT)
        ),
        verticalObstacles=any_order(each(stairs=COUNT, ladder=COUNT, jump=COUNT)),
        hintLikelihood=FRACTION,
    ),
)
CLASSROOM = in_order(
    one_of(complexity=_CLASSROOM_COMPLEXITY, specification=_CLASSROOM_SPECIFICATION)
).allows(seed=TEXT, palette=word("default", "random", "dungeon", "pyramid", "igloo"))

ANIMATION = in_order(
    one_of(
        Parametric=any_order(each(x=TEXT, y=TEXT, z=TEXT)).allows(seed=SEED),
        Linear=any_order(each(CanvasBounds=BOUNDS, InitialPos=POINT, InitialVelocity=POINT)),
    ),
    each(DrawingDecorator=DRAWING),
).allows(ticksPerUpdate=WHOLE)

MOVING_TARGET = any_order(
    each(ArenaBounds=BOUNDS, StartPos=POINT, PermeableBlocks=BLOCKS, BlockType=ONE_BLOCK),
    each(Seed=SEED, UpdateSpeed=pattern("digits or the word turnbased", "turnbased|[0-9]+")),
).allows(requiresAirAbove=FLAG)

BUILD_BATTLE = any_order(
    each(GoalStructureBounds=BOUNDS, PlayerStructureBounds=BOUNDS),
    optional(BlockTypeOnCorrectPlacement=ONE_BLOCK, BlockTypeOnIncorrectPlacement=ONE_BLOCK),
)

_RANDOM_PLACEMENT = any_order(
    each(radius=DECIMAL, block=BLOCK),
    optional(origin=POINT, placement=word("sphere", "circle", "surface")),
)
NAVIGATION = any_order(
    each(randomPlacementProperties=_RANDOM_PLACEMENT, randomizeCompassLocation=FLAG),
    optional(minRandomizedDistance=or_empty(DECIMAL), maxRandomizedDistance=or_empty(DECIMAL)),
)

_GENERATOR = EMPTY.allows(forceReset=FLAG, destroyAfterUse=FLAG)
SERVER_HANDLERS = in_order(
    one_of(
        "generator",
        FlatWorldGenerator=_GENERATOR.allows(generatorString=TEXT, seed=TEXT),
        DefaultWorldGenerator=_GENERATOR.allows(seed=TEXT),
        FileWorldGenerator=_GENERATOR.needs(src=TEXT),
        BiomeGenerator=_GENERATOR.allows(biome=WHOLE),
    ),
    any_number(
        DrawingDecorator=DRAWING,
        AnimationDecorator=ANIMATION,
        BuildBattleDecorator=BUILD_BATTLE,
        ClassroomDecorator=CLASSROOM,
        MazeDecorator=MAZE,
        MovingTargetDecorator=MOVING_TARGET,
        NavigationDecorator=NAVIGATION,
        SnakeDecorator=SNAKE,
    ),
    any_number(ServerQuitFromTimeUp=TIME_UP, ServerQuitWhenAnyAgentFinishes=DESCRIBED),
)
INITIAL_CONDITIONS = any_order(
    optional(
        Time=any_order(optional(StartTime=_whole(0, 23_999), AllowPassageOfTime=or_empty(FLAG))),
        Weather=or_empty(word("normal", "clear", "rain", "thunder")),
        AllowSpawning=or_empty(FLAG),
        AllowedMobs=MOBS,
    )
)
SERVER = in_order(
    optional(ServerInitialConditions=INITIAL_CONDITIONS), each(ServerHandlers=SERVER_HANDLERS)
)

# An agent's section

_GOAL = POINT.allows(tolerance=DECIMAL, description=TEXT)
_GRID = in_order(each(min=POINT, max=POINT)).needs(name=IDENTIFIER).allows(absoluteCoords=FLAG)
_RANGE = EMPTY.needs(name=IDENTIFIER, xrange=DECIMAL, yrange=DECIMAL, zrange=DECIMAL)
OBSERVATIONS = optional(
    ObservationFromChat=EMPTY,
    ObservationFromCompass=EMPTY,
    ObservationFromDiscreteCell=EMPTY,
    ObservationFromDistance=repeated(Marker=POINT.needs(name=IDENTIFIER)),
    ObservationFromFullInventory=EMPTY.allows(flat=FLAG),
    ObservationFromFullStats=EMPTY,
    ObservationFromGrid=repeated(Grid=_GRID),
    ObservationFromHotBar=EMPTY,
    ObservationFromHuman=EMPTY,
    ObservationFromNearbyEntities=repeated(Range=_RANGE.allows(update_frequency=WHOLE)),
    ObservationFromRay=EMPTY.allows(includeNBT=FLAG),
    ObservationFromRecentCommands=EMPTY,
    ObservationFromSubgoalPositionList=repeated(Point=_GOAL),
    ObservationFromSystem=EMPTY,
    ObservationFromTurnScheduler=EMPTY,
)

_SIZE = each(Width=WHOLE, Height=WHOLE)
_DEPTH_SCALING = EMPTY.allows(min=_decimal(0, 1), max=_decimal(0, 1), autoscale=FLAG)
VIDEOS = optional(
    ColourMapProducer=in_order(
        _SIZE, any_number(ColourSpec=EMPTY.needs(type=MOBS, colour=HEX_COLOUR))
    ).allows(skyColour=HEX_COLOUR),
    DepthProducer=in_order(_SIZE),
    LuminanceProducer=in_order(_SIZE),
    VideoProducer=in_order(_SIZE, optional(DepthScaling=_DEPTH_SCALING)).allows(
        want_depth=FLAG, viewpoint=_whole(0, 2)
    ),
)


def _rewards(**cases: ElementRule) -> ElementRule:
    """A handler that lists cases, each with its own reward."""
    rewarded = {
        name: case.needs(reward=DECIMAL).allows(distribution=TEXT) for name, case in cases.items()
    }
    return repeated(**rewarded).allows(dimension=COUNT)


_CAUGHT_MOB = DESCRIBED.needs(type=MOBS).allows(**{"global": FLAG})
_BEHAVIOUR = word("onceOnly", "oncePerBlock", "oncePerTimeSpan", "constant")
_TIME_DENSITY = word("PER_TICK", "PER_TICK_ACCUMULATED", "MISSION_END")
REWARDS = optional(
    RewardForCatchingMob=_rewards(Mob=_CAUGHT_MOB.allows(oneshot=FLAG)),
    RewardForCollectingItem=_rewards(Item=ITEMS),
    RewardForDamagingEntity=_rewards(Mob=EMPTY.needs(type=MOBS)),
    RewardForDiscardingItem=_rewards(Item=ITEMS),
    RewardForMissionEnd=_rewards(Reward=EMPTY.needs(description=TEXT)).allows(
        rewardForDeath=DECIMAL, rewardForDeathDistribution=TEXT
    ),
    RewardForReachingPosition=_rewards(Marker=POINT.needs(tolerance=DECIMAL).allows(oneshot=FLAG)),
    RewardForSendingCommand=EMPTY.allows(reward=DECIMAL, distribution=TEXT, dimension=COUNT),
    RewardForSendingMatchingChatMessage=_rewards(
        ChatMatch=EMPTY.needs(description=TEXT, regex=TEXT)
    ),
    RewardForStructureCopying=any_order(
        each(RewardDensity=word("PER_BLOCK", "MISSION_END")), optional(AddQuitProducer=DESCRIBED)
    ).allows(
        rewardScale=DECIMAL, rewardForCompletion=DECIMAL, rewardDistribution=TEXT, dimension=COUNT
    ),
    RewardForTimeTaken=EMPTY.needs(
        initialReward=DECIMAL, delta=DECIMAL, density=_TIME_DENSITY
    ).allows(rewardDistribution=TEXT, dimension=COUNT),
    RewardForTouchingBlockType=_rewards(
        Block=BLOCKS.allows(behaviour=_BEHAVIOUR, cooldownInMs=DECIMAL)
    ),
)


def _commands(handler: str, **attributes: ValueRule) -> dict[str, ElementRule]:
    command = named(f"a command of {handler}", vocabulary.COMMANDS_OF_HANDLER[handler])
    modifiers = in_order(any_number(command=command)).allows(type=word("allow-list", "deny-list"))
    return {handler: in_order(optional(ModifierList=modifiers)).allows(**attributes)}


_COMMANDS_IN_TURNS = optional(
    **_commands("AbsoluteMovementCommands"),
    **_commands("ChatCommands"),
    **_commands("DiscreteMovementCommands", autoFall=FLAG, autoJump=FLAG),
    **_commands("InventoryCommands"),
    **_commands("MissionQuitCommands", quitDescription=TEXT),
    **_commands("SimpleCraftCommands"),
)
COMMAND_HANDLERS = _COMMANDS_IN_TURNS + optional(
    **_commands("ContinuousMovementCommands", turnSpeedDegs=DECIMAL),
    **_commands("HumanLevelCommands"),
    TurnBasedCommands=any_order(_COMMANDS_IN_TURNS).allows(requestedPosition=_whole(0, math.inf)),
)

_QUOTAS = in_order(any_number(Quota=DESCRIBED.needs(commands=COMMANDS, quota=WHOLE)))
ENDINGS = optional(
    AgentQuitFromCatchingMob=repeated(Mob=_CAUGHT_MOB),
    AgentQuitFromCollectingItem=repeated(Item=ITEMS.allows(description=TEXT)),
    AgentQuitFromReachingCommandQuota=_QUOTAS.allows(total=WHOLE, description=TEXT),
    AgentQuitFromReachingPosition=repeated(Marker=_GOAL),
    AgentQuitFromTimeUp=TIME_UP,
    AgentQuitFromTouchingBlockType=repeated(Block=BLOCKS.allows(description=TEXT)),
)

_SLOT = STACK.needs(slot=_whole(0, 39)).allows(quantity=_whole(1, 64))
_INVENTORY = in_order(any_number(InventoryItem=_SLOT, InventoryBlock=_SLOT, InventoryObject=_SLOT))
_PLACEMENT = POINT.allows(yaw=_decimal(-360, 360), pitch=_decimal(-90, 90))
AGENT = in_order(
    each(
        Name=TEXT,
        AgentStart=any_order(
            optional(Placement=_PLACEMENT, Inventory=_INVENTORY, EnderBoxInventory=_INVENTORY)
        ),
        AgentHandlers=any_order(OBSERVATIONS, VIDEOS, REWARDS, COMMAND_HANDLERS, ENDINGS),
    )
).allows(mode=word("Survival", "Creative", "Adventure", "Spectator"))

# Whole documents

MISSION = in_order(
    each(About=in_order(each(Summary=TEXT), optional(Description=TEXT))),
    optional(
        ModSettings=any_order(optional(MsPerTick=_whole(1), PrioritiseOffscreenRendering=FLAG))
    ),
    each(ServerSection=SERVER),
    one_or_more(AgentSection=AGENT),
).allows(SchemaVersion=TEXT)

_CONNECTION = in_order(
    each(ClientIPAddress=TEXT, ClientMissionControlPort=WHOLE, ClientCommandsPort=WHOLE),
    each(AgentIPAddress=TEXT, AgentMissionControlPort=WHOLE),
    each(AgentVideoPort=WHOLE, AgentDepthPort=WHOLE, AgentLuminancePort=WHOLE),
    each(AgentObservationsPort=WHOLE, AgentRewardsPort=WHOLE, AgentColourMapPort=WHOLE),
)
MISSION_INIT = in_order(
    each(Mission=MISSION, ExperimentUID=TEXT),
    optional(MinecraftServerConnection=EMPTY.needs(address=TEXT, port=WHOLE)),
    each(ClientRole=WHOLE, ClientAgentConnection=_CONNECTION),
).allows(SchemaVersion=TEXT, PlatformVersion=TEXT)

ROOTS = {"Mission": MISSION, "MissionInit": MISSION_INIT}
