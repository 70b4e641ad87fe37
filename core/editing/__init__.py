"""What the arena editor changes: a sketch of the arena, and a draft of the whole experiment."""
