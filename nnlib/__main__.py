"""`python -m nnlib`, the same as the `nnlib` command."""

from .cli import main

if __name__ == "__main__":
    main()
