"""`python -m mirkit`."""

from mirkit.cli import main

raise SystemExit(main())
