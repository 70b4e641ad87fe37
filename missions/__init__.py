"""The presets: NAME.toml beside its NAME.xml."""
