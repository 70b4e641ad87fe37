<?xml version="1.0" encoding="UTF-8"?>
<Mission xmlns="http://ProjectMalmo.microsoft.com">
  <About>
    <Summary>A duel with a boss in a 40 x 40 arena</Summary>
  </About>
  <ServerSection>
    <ServerInitialConditions>
      <Time>
        <StartTime>18000</StartTime>
        <AllowPassageOfTime>false</AllowPassageOfTime>
      </Time>
      <Weather>clear</Weather>
      <AllowSpawning>false</AllowSpawning>
    </ServerInitialConditions>
    <ServerHandlers>
      <FlatWorldGenerator generatorString="3;7,2*3,2;1;"/>
      <DrawingDecorator>
        <!-- A block of lamps, hollowed out: lit, and roofed so that nothing burns. -->
        <DrawCuboid x1="-21" y1="3" z1="-21" x2="20" y2="8" z2="20" type="sea_lantern"/>
        <DrawCuboid x1="-20" y1="4" z1="-20" x2="19" y2="7" z2="19" type="air"/>
        <DrawEntity x="0.5" y="4" z="12.5" type="Zombie"/>
      </DrawingDecorator>
      <ServerQuitFromTimeUp timeLimitMs="120000"/>
      <ServerQuitWhenAnyAgentFinishes/>
    </ServerHandlers>
  </ServerSection>
  <AgentSection mode="Adventure">
    <Name>Fighter</Name>
    <AgentStart>
      <Placement x="0.5" y="4" z="0.5"/>
      <Inventory>
        <InventoryItem slot="0" type="diamond_sword"/>
      </Inventory>
    </AgentStart>
    <AgentHandlers>
      <ObservationFromFullStats/>
      <ContinuousMovementCommands turnSpeedDegs="180"/>
    </AgentHandlers>
  </AgentSection>
</Mission>
