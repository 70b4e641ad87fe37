"""`python -m app`, by which the window runs commands in processes of their own."""

from app.cli import main

if __name__ == "__main__":
    main()
