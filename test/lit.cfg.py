"""Tests that drive the command line. `utils/check` passes the build folder."""

import os

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]

build = lit_config.params["build"]
here = os.path.dirname(os.path.abspath(__file__))

lit_config.maxIndividualTestTime = 600

config.name = "loopsmith"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".f90", ".s", ".test"]
config.excludes = ["Inputs", "unit", "Fuzzer.cpp", "JsonMutator.cpp"]
config.test_source_root = here
config.test_exec_root = os.path.join(build, "test", "lit")

# The programs of the tests do not follow this project's .clang-format.
os.makedirs(config.test_exec_root, exist_ok=True)
with open(os.path.join(config.test_exec_root, ".clang-format"), "w") as style:
    style.write("DisableFormat: true\n")

# `clang`, `flang`, `FileCheck`, `not` and `split-file` are LLVM 22's.
config.environment["PATH"] = os.pathsep.join([
    os.path.join(build, "bin"),
    lit_config.params["llvm_tools"],
    os.environ["PATH"],
])
for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
             "OMPI_MCA_rmaps_base_oversubscribe"):
    config.environment[name] = "1"
config.environment["BUILD"] = build
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
for name in ("ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment["XDG_CACHE_HOME"] = os.path.join(build, "test", "cache")
config.substitutions += [
    ("%examples", os.path.join(os.path.dirname(here), "examples")),
    ("%utils", os.path.join(os.path.dirname(here), "utils")),
    ("%build", build),
    # Root obeys permissions only without these capabilities.
    ("%unprivileged", "env" if os.geteuid() else
     "setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all"),
    # `%exit 2 command` passes if the command exits with that status.
    ("%exit", os.path.join(here, "Inputs", "expect-exit")),
    ("%query", os.path.join(here, "Inputs", "query")),
    ("%browse", os.path.join(here, "Inputs", "browse")),
    ("%verdicts", os.path.join(here, "optimize", "Inputs", "verdicts")),
    ("%fields", os.path.join(here, "Inputs", "loop-fields")),
]
with open("/proc/cpuinfo") as cpus:
    if "fma" in cpus.read().split():
        config.available_features.add("x86-fma")
