"""Icons, style sheets and templates."""
