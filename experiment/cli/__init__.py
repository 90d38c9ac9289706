"""The `munin` command: parse, call, print. A command imports the rest only when it runs."""
