<?xml version="1.0" encoding="UTF-8"?>
<Mission xmlns="http://ProjectMalmo.microsoft.com">
  <About>
    <Summary>Eight zombies on a platform above lava</Summary>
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
        <DrawCuboid x1="-13" y1="2" z1="-13" x2="13" y2="10" z2="13" type="sea_lantern"/>
        <DrawCuboid x1="-12" y1="4" z1="-12" x2="12" y2="9" z2="12" type="air"/>
        <DrawCuboid x1="-12" y1="3" z1="-12" x2="12" y2="3" z2="12" type="lava"/>
        <DrawCuboid x1="-7" y1="3" z1="-7" x2="7" y2="5" z2="7" type="stone"/>
        <DrawEntity x="-5.5" y="6" z="-5.5" type="Zombie"/>
        <DrawEntity x="-5.5" y="6" z="0.5" type="Zombie"/>
        <DrawEntity x="-5.5" y="6" z="6.5" type="Zombie"/>
        <DrawEntity x="0.5" y="6" z="-5.5" type="Zombie"/>
        <DrawEntity x="0.5" y="6" z="6.5" type="Zombie"/>
        <DrawEntity x="6.5" y="6" z="-5.5" type="Zombie"/>
        <DrawEntity x="6.5" y="6" z="0.5" type="Zombie"/>
        <DrawEntity x="6.5" y="6" z="6.5" type="Zombie"/>
      </DrawingDecorator>
      <ServerQuitFromTimeUp timeLimitMs="60000"/>
      <ServerQuitWhenAnyAgentFinishes/>
    </ServerHandlers>
  </ServerSection>
  <AgentSection mode="Adventure">
    <Name>Fighter</Name>
    <AgentStart>
      <Placement x="0.5" y="6" z="0.5"/>
    </AgentStart>
    <AgentHandlers>
      <ObservationFromFullStats/>
      <ContinuousMovementCommands turnSpeedDegs="180"/>
    </AgentHandlers>
  </AgentSection>
</Mission>
