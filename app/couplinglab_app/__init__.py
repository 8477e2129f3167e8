"""The command line, dashboard, plots and exports of Coupling Lab."""
