"""`munin compare`: the adapters of guidance side by side, on scripted movements. `methods.compare`, then `report`."""
