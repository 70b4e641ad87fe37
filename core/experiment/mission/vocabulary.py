"""The names that Malmo 0.37 knows for Minecraft 1.11's blocks, items and entities."""

from itertools import product


def _names(*word_lists: str) -> frozenset[str]:
    """The words of one list, or every way to join one word of each list with underscores."""
    return frozenset(map("_".join, product(*(words.split() for words in word_lists))))


_DYES = """black blue brown cyan gray green light_blue lime magenta orange pink purple red silver
    white yellow"""
_LATER_WOODS = "acacia birch dark_oak jungle spruce"
_SHULKER_BOXES = _names(_DYES, "shulker_box")
_BOTH_BLOCK_AND_ITEM = _names(f"{_LATER_WOODS} iron wooden", "door") | _names(
    "bed brewing_stand cake cauldron flower_pot nether_wart reeds skull wheat"
)

SIGN_NAMES = _names("standing wall", "sign")
CONTAINER_NAMES = _SHULKER_BOXES | _names("chest dispenser dropper hopper trapped_chest")

BLOCK_NAMES = frozenset[str]().union(
    _BOTH_BLOCK_AND_ITEM,
    SIGN_NAMES,
    CONTAINER_NAMES,
    _names(_LATER_WOODS, "fence fence_gate stairs"),
    _names("coal diamond emerald gold iron lapis quartz redstone", "block ore"),
    _names(
        """bone brick brown_mushroom chain_command command hay melon nether_wart purpur
        red_mushroom repeating_command structure""",
        "block",
    ),
    _names(
        "brick nether_brick oak purpur quartz red_sandstone sandstone stone stone_brick", "stairs"
    ),
    _names("double_stone double_wooden purpur purpur_double stone wooden", "slab"),
    _names("heavy_weighted light_weighted stone wooden", "pressure_plate"),
    _names("powered unpowered", "comparator repeater"),
    _names("activator detector golden", "rail"),
    _names("stained", "glass glass_pane hardened_clay"),
    _names("end", "bricks gateway portal portal_frame rod stone"),
    _names("lit", "furnace pumpkin redstone_lamp redstone_ore"),
    _names(
        """air anvil barrier beacon bedrock beetroots bookshelf brown_mushroom cactus carpet carrots
        chorus_flower chorus_plant clay cobblestone cobblestone_wall cocoa crafting_table
        daylight_detector daylight_detector_inverted deadbush dirt double_plant double_stone_slab2
        dragon_egg enchanting_table ender_chest farmland fence fence_gate fire flowing_lava
        flowing_water frosted_ice furnace glass glass_pane glowstone grass grass_path gravel
        hardened_clay ice iron_bars iron_trapdoor jukebox ladder lava leaves leaves2 lever log log2
        magma melon_stem mob_spawner monster_egg mossy_cobblestone mycelium nether_brick
        nether_brick_fence netherrack noteblock observer obsidian packed_ice piston piston_extension
        piston_head planks portal potatoes prismarine pumpkin pumpkin_stem purpur_pillar rail
        red_flower red_mushroom red_nether_brick red_sandstone redstone_lamp redstone_torch
        redstone_wire sand sandstone sapling sea_lantern slime snow snow_layer soul_sand sponge
        standing_banner sticky_piston stone stone_button stone_slab2 stonebrick structure_void
        tallgrass tnt torch trapdoor tripwire tripwire_hook unlit_redstone_torch vine wall_banner
        water waterlily web wooden_button wool yellow_flower"""
    ),
)

ITEM_NAMES = frozenset[str]().union(
    _BOTH_BLOCK_AND_ITEM,
    _names("diamond golden iron stone wooden", "axe hoe pickaxe shovel sword"),
    _names("chainmail diamond golden iron leather", "boots chestplate helmet leggings"),
    _names("diamond golden iron", "horse_armor"),
    _names("gold iron", "ingot nugget"),
    _names(_LATER_WOODS, "boat"),
    _names("chest command_block furnace hopper tnt", "minecart"),
    _names("lava milk water", "bucket"),
    _names("beetroot melon pumpkin wheat", "seeds"),
    _names("cooked", "beef chicken fish mutton porkchop rabbit"),
    _names("record", "11 13 blocks cat chirp far mall mellohi stal strad wait ward"),
    _names(
        """apple armor_stand arrow baked_potato banner beef beetroot beetroot_soup blaze_powder
        blaze_rod boat bone book bow bowl bread brick bucket carrot carrot_on_a_stick chicken
        chorus_fruit chorus_fruit_popped clay_ball clock coal comparator compass cookie diamond
        dragon_breath dye egg elytra emerald enchanted_book ender_eye ender_pearl experience_bottle
        feather fermented_spider_eye filled_map fire_charge firework_charge fireworks fish
        fishing_rod flint flint_and_steel ghast_tear glass_bottle glowstone_dust golden_apple
        golden_carrot gunpowder item_frame lead leather lingering_potion magma_cream map melon
        minecart mushroom_stew mutton name_tag nether_star netherbrick painting paper
        poisonous_potato porkchop potato potion prismarine_crystals prismarine_shard pumpkin_pie
        quartz rabbit rabbit_foot rabbit_hide rabbit_stew redstone repeater rotten_flesh saddle
        shears shield shulker_shell sign slime_ball snowball spawn_egg speckled_melon spectral_arrow
        spider_eye splash_potion stick string sugar tipped_arrow totem_of_undying writable_book
        written_book"""
    ),
)

# Living entities. DrawEntity also takes the lifeless ones.
ENTITY_NAMES = _names(
    """Bat Blaze CaveSpider Chicken Cow Creeper Donkey ElderGuardian EnderDragon Enderman Endermite
    EvocationIllager Ghast Giant Guardian Horse Husk LavaSlime Llama Mule MushroomCow Ozelot Pig
    PigZombie PolarBear Rabbit Sheep Shulker Silverfish Skeleton SkeletonHorse Slime SnowMan Spider
    Squid Stray Vex Villager VillagerGolem VindicationIllager Witch WitherBoss WitherSkeleton Wolf
    Zombie ZombieHorse ZombieVillager"""
)
LIFELESS_ENTITY_NAMES = _names(
    """ArmorStand Boat EnderCrystal FallingSand ItemFrame LeashKnot MinecartChest
    MinecartCommandBlock MinecartFurnace MinecartHopper MinecartRideable MinecartSpawner MinecartTNT
    Painting PrimedTnt"""
)

COLOUR_NAMES = _names(_DYES.upper())
FACE_NAMES = _names("DOWN EAST NORTH SOUTH UP WEST") | _names("DOWN UP", "X Z")
VARIANT_NAMES = frozenset[str]().union(
    ENTITY_NAMES,  # of a spawner or a spawn egg
    _names(f"{_LATER_WOODS} oak"),
    _names("andesite cobblestone diorite granite stone"),
    _names("smooth", "andesite diorite granite"),
    _names("chiseled cracked mossy stone", "brick"),
    _names("allium blue_orchid dandelion houstonia oxeye_daisy poppy"),
    _names("orange pink red white", "tulip"),
    _names("bottom foot head lower top upper"),
    # The shapes of rails.
    _names("east_west north_south"),
    _names("north south", "east west"),
    _names("ascending", "east north south west"),
    # The notes of a note block.
    _names("G3 A3 B3 C4 D4 E4 F4 G4 A4 B4 C5 D5 E5 F5"),
    _names("A F G", "sharp", "3 4"),
    _names("C D", "sharp", "4 5"),
    _names("F_sharp_5"),
)

_HOTBAR = frozenset(f"hotbar.{slot}" for slot in range(1, 10))
COMMANDS_OF_HANDLER = {
    "AbsoluteMovementCommands": _names("setPitch setYaw tp tpx tpy tpz"),
    "ChatCommands": _names("chat"),
    "ContinuousMovementCommands": _names("attack crouch jump move pitch strafe turn use"),
    "DiscreteMovementCommands": _names(
        """attack jump jumpeast jumpmove jumpnorth jumpsouth jumpstrafe jumpuse jumpwest look move
        moveeast movenorth movesouth movewest strafe turn use"""
    ),
    "HumanLevelCommands": _HOTBAR
    | _names(
        """attack back drop forward inventory jump left moveMouse pickItem right sneak sprint
        swapHands use"""
    ),
    "InventoryCommands": _HOTBAR
    | _names("combineInventoryItems discardCurrentItem swapInventoryItems"),
    "MissionQuitCommands": _names("quit"),
    "SimpleCraftCommands": _names("craft"),
}
