<?xml version="1.0" encoding="UTF-8"?>
<Mission xmlns="http://ProjectMalmo.microsoft.com">
  <About>
    <Summary>One zombie in a 20 x 20 room</Summary>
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
        <DrawCuboid x1="-11" y1="3" z1="-11" x2="10" y2="8" z2="10" type="sea_lantern"/>
        <DrawCuboid x1="-10" y1="4" z1="-10" x2="9" y2="7" z2="9" type="air"/>
        <DrawEntity x="0.5" y="4" z="7.5" type="Zombie"/>
      </DrawingDecorator>
      <ServerQuitFromTimeUp timeLimitMs="60000"/>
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
