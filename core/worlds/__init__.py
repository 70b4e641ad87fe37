"""Where fights happen: the simulator and Minecraft, behind one contract."""
