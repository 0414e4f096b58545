# Sourced by the other scripts. `install_project` leaves the project installed in $venv.

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
unset PYTHONDONTWRITEBYTECODE  # Many processes start, which would each compile the source.
no_venv_module="Could not make a virtual environment. On Debian and Ubuntu, install python3-venv."

fail() {
    echo "$1" >&2
    exit 1
}

is_recent_python() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
    local name system=
    # A distribution optimizes its build. One such as pyenv makes takes a third longer over everything.
    /usr/bin/python3 -c 'import ensurepip' 2>/dev/null && system=/usr/bin/python3
    for name in ${PYTHON:+"$PYTHON"} $system python3 python3.13 python3.12 python3.11 python3.14; do
        if is_recent_python "$name"; then
            echo "$name"
            return
        fi
    done
    fail "Tillbook needs Python 3.11 or newer. Install it, or name it in PYTHON."
}

make_venv() {
    local python
    python=$(find_python) || exit
    echo "Making $1" >&2
    "$python" -m venv --clear "$1" >&2 || fail "$no_venv_module"
}

install_into() (
    cd "$root"
    "$1/bin/python" -m pip install -qq --disable-pip-version-check --no-compile "${@:2}" -e '.[dev]' >&2 ||
        fail "Installing the Python packages failed."
)

was_moved() {
    [[ -e $venv/made-in && $(<"$venv/made-in") != "$root" ]]
}

install_project() {
    local fingerprint
    fingerprint=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
    if was_moved || ! is_recent_python "$venv/bin/python"; then
        make_venv "$venv"
    elif [[ -e $venv/installed && $(<"$venv/installed") == "$fingerprint" ]]; then
        return
    fi
    echo "$root" >"$venv/made-in"
    echo "Installing Tillbook and its Python packages. The first time, this takes a minute or two." >&2
    [[ -e $venv/bin/pip ]] || "$venv/bin/python" -m ensurepip --default-pip >&2 || fail "$no_venv_module"
    install_into "$venv" -c constraints.txt
    echo "$fingerprint" >"$venv/installed"
}
