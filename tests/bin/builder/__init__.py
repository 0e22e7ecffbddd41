"""The parts of mkdata, which documents the language."""
