from isu.cli.main import main

raise SystemExit(main())
