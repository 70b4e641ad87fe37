"""The simulator behind Malmo's protocol: a game to run the link against, without Minecraft.

It shares no code with the client in `core.worlds.minecraft`, so each checks the other.
"""
