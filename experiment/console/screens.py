"""The screens as the participant's window counts them, which need not be Qt's order.

Run in a process of its own, to keep two window toolkits apart.
"""

import json

if __name__ == "__main__":
    import pyglet

    pyglet.options["shadow_window"] = False
    print(json.dumps([[each.x, each.y, each.width, each.height] for each in pyglet.canvas.get_display().get_screens()]))
