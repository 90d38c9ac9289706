"""The compiled tick, and the process that runs it beside a device."""
