"""One of Malmo's observations. Any key may be missing, so what is absent stays None."""

from collections.abc import Container
from typing import Annotated

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from core.worlds.minecraft.mission_xml import ENTITIES_KEY
from core.worlds.minecraft.protocol import text_of

# Every mob has an id of its own, with which a cache of all strings would fill up.
_CONFIG = ConfigDict(allow_inf_nan=False, cache_strings="keys")
_Coordinate = Annotated[float, Field(ge=-3.2e7, le=3.2e7)]  # the game's own limit


class Entity(BaseModel):
    model_config = _CONFIG

    name: str = ""
    id: str = ""
    x: _Coordinate
    y: _Coordinate
    z: _Coordinate
    yaw: float = 0.0
    pitch: float = 0.0
    motion_x: float = Field(0.0, alias="motionX")
    motion_y: float = Field(0.0, alias="motionY")
    motion_z: float = Field(0.0, alias="motionZ")
    life: float | None = None  # drops and orbs have none; a corpse has 0


class ItemStack(BaseModel):
    inventory: str  # a chest's is listed too, while the player looks at it
    index: int
    type: str
    quantity: int


class Observation(BaseModel):
    model_config = _CONFIG

    # The server's view, a tick or two old.
    total_time: int | None = Field(None, alias="TotalTime", ge=0, lt=2**53)
    name: str | None = Field(None, alias="Name")
    life: float | None = Field(None, alias="Life")
    damage_taken: int | None = Field(None, alias="DamageTaken")  # tenths, since the world was made
    damage_dealt: int | None = Field(None, alias="DamageDealt")  # the same, by blows only
    x: _Coordinate | None = Field(None, alias="XPos")
    y: _Coordinate | None = Field(None, alias="YPos")
    z: _Coordinate | None = Field(None, alias="ZPos")
    yaw: float | None = Field(None, alias="Yaw")
    inventory: list[ItemStack] | None = None
    slot_in_hand: int | None = Field(None, alias="currentItemIndex")
    # The client's view. Recordings of other programs mostly use the second name.
    entities: list[Entity] | None = Field(
        None, validation_alias=AliasChoices(ENTITIES_KEY, "entities")
    )
    chat: list[str] = Field(default_factory=list, alias="Chat")  # since the last observation

    @classmethod
    def read(cls, frame: bytes) -> Observation | None:
        """None if the frame is malformed."""
        try:
            return cls.model_validate_json(text_of(frame))
        except ValidationError:
            return None

    def player(self, name: str) -> Entity | None:
        """The player's own entry, which is the freshest pose."""
        own = (entity for entity in self.entities or () if entity.name in (name, self.name))
        return next((entity for entity in own if entity.life is not None), None)

    def living(self, kinds: Container[str]) -> list[Entity]:
        return [entity for entity in self.entities or () if entity.name in kinds and entity.life]
