"""The gallery of bundled protocols, and the page on which a study is designed."""
