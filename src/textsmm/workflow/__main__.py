"""`python -m textsmm.workflow STAGE [NAME]`, which `dvc.yaml` runs through `stage.sh`."""

import sys

from textsmm.lazy import collect_garbage_seldom
from textsmm.workflow.fork_server import continue_in_fork

if __name__ == "__main__":
    collect_garbage_seldom()
    arguments = continue_in_fork(sys.argv[1:])

    from textsmm.workflow.command import main

    sys.exit(main(arguments))
