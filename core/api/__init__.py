"""The Python calls, one module each. `rigbench.NAME` is `rigbench.api.NAME.NAME`."""
