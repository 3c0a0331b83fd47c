"""The `linsel` command."""

import sys


def main() -> None:
    try:
        from linsel._cli.app import run
    except ModuleNotFoundError as error:
        sys.exit(f"linsel: {error.name} is not installed; install linsel with its `cli` extra")
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
