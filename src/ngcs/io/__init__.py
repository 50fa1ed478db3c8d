"""Read networks and tables from files, and write results safely."""
