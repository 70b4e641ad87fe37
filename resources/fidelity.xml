<?xml version="1.0" encoding="UTF-8"?>
<!-- The room of `fidelity`'s scenes. Each moves the mob, and gives it a kind. -->
<Mission xmlns="http://ProjectMalmo.microsoft.com">
  <About>
    <Summary>Measuring the game's rules</Summary>
  </About>
  <ServerSection>
    <ServerInitialConditions>
      <Time>
        <StartTime>18000</StartTime>
        <AllowPassageOfTime>false</AllowPassageOfTime>
      </Time>
      <Weather>clear</Weather>
    </ServerInitialConditions>
    <ServerHandlers>
      <FlatWorldGenerator generatorString="3;7,2*3,2;1;"/>
      <DrawingDecorator>
        <DrawCuboid x1="-11" y1="3" z1="-7" x2="11" y2="11" z2="31" type="stone"/>
        <DrawCuboid x1="-10" y1="4" z1="-6" x2="10" y2="10" z2="30" type="air"/>
        <!-- Lamps above a glass roof give a light in which spiders are hostile. -->
        <DrawCuboid x1="-10" y1="8" z1="-6" x2="10" y2="8" z2="30" type="glass"/>
        <DrawCuboid x1="-10" y1="11" z1="-6" x2="10" y2="11" z2="30" type="sea_lantern"/>
        <DrawEntity x="{x}" y="4" z="{z}" yaw="180" type="{kind}"/>
      </DrawingDecorator>
      <ServerQuitFromTimeUp timeLimitMs="15000"/>
    </ServerHandlers>
  </ServerSection>
  <AgentSection mode="Adventure">
    <Name>Fighter</Name>
    <AgentStart>
      <Placement x="0.5" y="4" z="0.5" yaw="0" pitch="{pitch}"/>
      <Inventory>
        <InventoryItem slot="0" type="diamond_sword"/>
      </Inventory>
    </AgentStart>
    <AgentHandlers>
      <ContinuousMovementCommands turnSpeedDegs="180"/>
    </AgentHandlers>
  </AgentSection>
</Mission>
