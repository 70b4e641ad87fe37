"""What the policy values, and why it chose an action."""
