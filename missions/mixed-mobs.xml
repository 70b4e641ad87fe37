<?xml version="1.0" encoding="UTF-8"?>
<Mission xmlns="http://ProjectMalmo.microsoft.com">
  <About>
    <Summary>Six mobs of four kinds, among four pillars</Summary>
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
        <DrawCuboid x1="-13" y1="3" z1="-13" x2="12" y2="11" z2="12" type="stone"/>
        <DrawCuboid x1="-12" y1="4" z1="-12" x2="11" y2="10" z2="11" type="air"/>
        <!-- Lamps above a glass roof give a light of 8 to 11, in which spiders are hostile. -->
        <DrawCuboid x1="-12" y1="8" z1="-12" x2="11" y2="8" z2="11" type="glass"/>
        <DrawCuboid x1="-12" y1="11" z1="-12" x2="11" y2="11" z2="11" type="sea_lantern"/>
        <DrawCuboid x1="-7" y1="4" z1="-7" x2="-6" y2="7" z2="-6" type="stone"/>
        <DrawCuboid x1="-7" y1="4" z1="5" x2="-6" y2="7" z2="6" type="stone"/>
        <DrawCuboid x1="5" y1="4" z1="-7" x2="6" y2="7" z2="-6" type="stone"/>
        <DrawCuboid x1="5" y1="4" z1="5" x2="6" y2="7" z2="6" type="stone"/>
        <DrawEntity x="0.5" y="4" z="9.5" type="Zombie"/>
        <DrawEntity x="0.5" y="4" z="-9.5" type="Zombie"/>
        <DrawEntity x="9.5" y="4" z="9.5" type="Skeleton"/>
        <DrawEntity x="-9.5" y="4" z="-9.5" type="Skeleton"/>
        <DrawEntity x="9.5" y="4" z="0.5" type="Spider"/>
        <DrawEntity x="-9.5" y="4" z="0.5" type="Creeper"/>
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
        <InventoryItem slot="1" type="shield"/>
      </Inventory>
    </AgentStart>
    <AgentHandlers>
      <ObservationFromFullStats/>
      <ContinuousMovementCommands turnSpeedDegs="180"/>
    </AgentHandlers>
  </AgentSection>
</Mission>
