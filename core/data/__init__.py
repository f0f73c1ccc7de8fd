"""From a dataset's catalogue to the windows that methods see."""
