"""Runs each language's outside test suite, and the tests on newer perls, and prints the counts."""

import sys

import d
import d_providers
import perl
import stap
import stap_examples
import toolkit

if __name__ == "__main__":
    sys.exit(max(d.main(), d_providers.main(), toolkit.main(), stap.main(),
                 stap_examples.main(), perl.main()))
