"""Keeps Claude Code's servers and other clients' in step, from the record of what they last agreed on."""
