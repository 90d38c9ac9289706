"""The bundled force laws, one module each. They are found through entry points, like a lab's own."""
