"""Enrolment, provenance and the flow of a session. It knows no task and no window toolkit."""
