"""Formulas as people type them: parsed by a whitelist, differentiated, typeset and compiled."""
