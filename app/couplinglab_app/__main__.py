from couplinglab_app.cli import main

raise SystemExit(main())
