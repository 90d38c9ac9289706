"""Instruments as data files, and their scoring.

`library.load` reads a file into a `schema.Questionnaire`, and `scoring` turns answers into item and subscale scores.
"""
