"""The ssisdb command, one file per subcommand."""
