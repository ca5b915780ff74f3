"""Builds the C core. Each csrc/**/*.simd.c is compiled once for every instruction set.

CC, CFLAGS and LDFLAGS work as usual. ASCAN_OPENMP=0 builds without OpenMP. A file is compiled
again only if it, a header that it includes or its command has changed.
"""

import hashlib
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

AVX2 = ["-mavx2", "-mf16c"]
X86_ISAS = {
    "avx2": AVX2,
    "avx512": [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"],
}
# Results must not depend on the compiler, so nothing may be fused or reordered.
FLAGS = [
    "-std=gnu11",
    "-O2",
    "-g0",
    "-fno-fast-math",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fvisibility=hidden",
    "-fno-plt",
    "-Wall",
    "-Wextra",
]
# Only these have plain loops for the auto-vectoriser. The others would just take longer to build.
VECTORISED = ["-O3"]
# Or GCC may keep a state of several vectors in memory, and copy it at every step.
STATES_IN_REGISTERS = ["--param=sra-max-scalarization-size-Ospeed=1024"]
# Kept between builds, whichever temporary folder a build has.
OBJECTS = Path("build", "objects")


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path("csrc").rglob(pattern))


def is_current(target: Path) -> bool:
    """Whether an object is newer than every file that the compiler read for it."""
    try:
        _, *sources = shlex.split(target.with_suffix(".d").read_text().replace("\\\n", " "))
        return all(os.path.getmtime(source) < target.stat().st_mtime for source in sources)
    except OSError:
        return False


class BuildCore(build_ext):
    def build_extension(self, ext: Extension) -> None:
        openmp = ["-fopenmp"] if self.finds_openmp() else []
        ext.extra_link_args += openmp
        macros = self.predefined_macros()
        isas = {"baseline": [], **(X86_ISAS if b"__x86_64__" in macros else {})}
        folder_flags = {
            "ops": [] if b"__clang__" in macros else STATES_IN_REGISTERS,
            "base": VECTORISED,
            "array": VECTORISED,
            "parallel": openmp,
            "python": [f"-I{folder}" for folder in (numpy.get_include(), *self.include_dirs)],
        }
        module, *others = ext.sources
        units = []
        # The longest go first, so that no core is left alone with one at the end.
        for source in sorted(others, key=lambda source: "/ops/" not in source):
            flags = ["-Icsrc", *FLAGS, *folder_flags.get(Path(source).parent.name, [])]
            if ".simd." in source:
                units += [(source, [*flags, f"-DISA={isa}", *own]) for isa, own in isas.items()]
            else:
                units.append((source, flags))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            ext.extra_objects = list(pool.map(lambda unit: self.compile_unit(*unit), units))
        # setuptools compiles the one source that is left, and links.
        ext.sources, self.force = [module], True
        super().build_extension(ext)

    def compile_unit(self, source: str, flags: list[str]) -> str:
        command = [*self.compiler.compiler_so, *flags, "-MMD", "-c", source]
        key = hashlib.sha256(repr(command).encode()).hexdigest()[:16]
        target = OBJECTS / f"{Path(source).stem}-{key}.o"
        if self.force or not is_current(target):
            OBJECTS.mkdir(parents=True, exist_ok=True)
            self.spawn([*command, "-o", str(target)])
        return str(target)

    def predefined_macros(self) -> bytes:
        command = [*self.compiler.compiler_so, "-dM", "-E", "-x", "c", os.devnull]
        return subprocess.check_output(command)

    def finds_openmp(self) -> bool:
        if os.environ.get("ASCAN_OPENMP") == "0":
            return False
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text(
                "#include <omp.h>\n"
                "int probe(void) { return omp_pause_resource_all(omp_pause_soft); }\n"
            )
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=["-fopenmp"])
                self.compiler.link_shared_lib(objects, "probe", folder, extra_postargs=["-fopenmp"])
            except (CompileError, LinkError):
                self.warn("the compiler has no OpenMP 5; building with plain threads")
                return False
        return True


MODULE = "csrc/python/module.c"
setup(
    ext_modules=[
        Extension(
            "ascan._core",
            sources=[MODULE, *(source for source in files("*.c") if source != MODULE)],
            depends=files("*.h"),
            include_dirs=["csrc", numpy.get_include()],
            extra_compile_args=FLAGS,
            libraries=["m"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildCore},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
