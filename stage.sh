# Runs one stage of dvc.yaml with the project's Python, whether or not that is on PATH.
# Keeping the path here keeps it out of dvc.lock, which can then be shared between machines.
python="${DVC_ROOT:-.}/.venv/bin/python"
[ -x "$python" ] || python=python3
exec "$python" -P -m textsmm.workflow "$@"
