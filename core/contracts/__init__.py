"""What each kind of plugin is given, and what it must return."""
