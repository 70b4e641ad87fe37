"""Zombie Arena. Run `python main.py` for the window, or `python main.py --help`."""

from app.cli import main

if __name__ == "__main__":
    main()
