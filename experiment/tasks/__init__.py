"""The bundled tasks, one package each. They are found through entry points, like a lab's own."""
