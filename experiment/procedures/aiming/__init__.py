"""An aiming report before each reach (Taylor, Krakauer and Ivry 2014)."""
