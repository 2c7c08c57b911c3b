"""`python -m textsmm` is the `textsmm` command."""

import sys

from textsmm.cli import main

if __name__ == "__main__":
    sys.exit(main())
