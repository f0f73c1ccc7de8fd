"""`bench check`: for each kind of plugin, a list of checks that catch the mistakes behind wrong scores."""
