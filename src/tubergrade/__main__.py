"""`python -m tubergrade`."""

from tubergrade.cli.main import main

raise SystemExit(main())
