"""One module per subcommand, each with a function named `command`."""
