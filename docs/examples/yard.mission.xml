<Mission xmlns="http://ProjectMalmo.microsoft.com">
  <About>
    <Summary>An arena of 16 x 16</Summary>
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
        <DrawCuboid x1="-9" y1="3" z1="-9" x2="8" y2="11" z2="8" type="stone"/>
        <DrawCuboid x1="-8" y1="4" z1="-8" x2="7" y2="10" z2="7" type="air"/>
        <DrawCuboid x1="-8" y1="8" z1="-8" x2="7" y2="8" z2="7" type="glass"/>
        <DrawCuboid x1="-8" y1="11" z1="-8" x2="7" y2="11" z2="7" type="sea_lantern"/>
        <DrawCuboid x1="-8" y1="3" z1="-8" x2="7" y2="3" z2="-7" type="lava"/>
        <DrawCuboid x1="-8" y1="3" z1="-6" x2="-7" y2="3" z2="7" type="lava"/>
        <DrawCuboid x1="-6" y1="3" z1="6" x2="7" y2="3" z2="7" type="lava"/>
        <DrawCuboid x1="2" y1="4" z1="2" x2="3" y2="7" z2="3" type="quartz_block"/>
        <DrawCuboid x1="6" y1="3" z1="-6" x2="7" y2="3" z2="5" type="lava"/>
        <DrawEntity x="4.5" y="4" z="-3.5" yaw="45" type="Zombie"/>
        <DrawEntity x="-3.5" y="4" z="4.5" yaw="-135" type="Zombie"/>
        <DrawEntity x="-4.5" y="4" z="-3.5" yaw="-51" type="Zombie"/>
      </DrawingDecorator>
      <ServerQuitFromTimeUp timeLimitMs="120000"/>
      <ServerQuitWhenAnyAgentFinishes/>
    </ServerHandlers>
  </ServerSection>
  <AgentSection mode="Adventure">
    <Name>Fighter</Name>
    <AgentStart>
      <Placement x="0.5" y="4" z="0.5" yaw="0"/>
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
