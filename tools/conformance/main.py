"""Runs each language's outside test suite and prints the counts."""

import sys

import d
import stap

if __name__ == "__main__":
    sys.exit(max(d.main(), stap.main()))
