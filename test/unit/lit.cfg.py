"""The GoogleTest programs, which lit runs beside the command-line tests."""

import os

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]

config.name = "unit"
config.test_format = lit.formats.GoogleTest(".", "Tests")
config.test_source_root = config.test_exec_root = os.path.join(
    lit_config.params["build"], "test", "unit")
