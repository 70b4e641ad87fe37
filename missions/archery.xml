<?xml version="1.0" encoding="UTF-8"?>
<Mission xmlns="http://ProjectMalmo.microsoft.com">
  <About>
    <Summary>Three skeletons across a trench of lava</Summary>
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
        <!-- A block of lamps, hollowed out: lit, and roofed so that nothing burns in the sun. -->
        <DrawCuboid x1="-16" y1="2" z1="-8" x2="15" y2="10" z2="7" type="sea_lantern"/>
        <DrawCuboid x1="-15" y1="4" z1="-7" x2="14" y2="9" z2="6" type="air"/>
        <DrawCuboid x1="-2" y1="3" z1="-7" x2="1" y2="3" z2="6" type="lava"/>
        <DrawEntity x="8.5" y="4" z="-3.5" type="Skeleton"/>
        <DrawEntity x="8.5" y="4" z="0.5" type="Skeleton"/>
        <DrawEntity x="8.5" y="4" z="4.5" type="Skeleton"/>
      </DrawingDecorator>
      <ServerQuitFromTimeUp timeLimitMs="60000"/>
      <ServerQuitWhenAnyAgentFinishes/>
    </ServerHandlers>
  </ServerSection>
  <AgentSection mode="Adventure">
    <Name>Fighter</Name>
    <AgentStart>
      <Placement x="-8.5" y="4" z="0.5" yaw="-90"/>
      <Inventory>
        <InventoryItem slot="0" type="bow"/>
        <InventoryItem slot="9" type="arrow" quantity="64"/>
      </Inventory>
    </AgentStart>
    <AgentHandlers>
      <ObservationFromFullStats/>
      <ContinuousMovementCommands turnSpeedDegs="180"/>
    </AgentHandlers>
  </AgentSection>
</Mission>
