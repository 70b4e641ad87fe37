"""Settings (TOML) and missions (Malmo XML), combined into one validated Experiment."""
