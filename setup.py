"""Builds the C core. Each csrc/**/*.simd.c is compiled once for every instruction set.

It needs GCC or Clang, and on Windows MinGW-w64's GCC. CC, CFLAGS and LDFLAGS work as usual.
ASCAN_OPENMP=0 builds without OpenMP. A file is compiled again only if it, a header that it includes
or its command has changed.
"""

import hashlib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError, PlatformError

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
    "-Wall",
    "-Wextra",
]
# Only these have plain loops for the auto-vectoriser. The others would just take longer to build.
VECTORISED = ["-O3"]
# Or GCC may keep a state of several vectors in memory, and copy it at every step.
STATES_IN_REGISTERS = ["--param=sra-max-scalarization-size-Ospeed=1024"]
# On Windows, GCC does not align the stack for AVX (its bug 54412), so no move may rely on that.
# Python's headers before 3.12 tell the platform only to MSVC.
WINDOWS_FLAGS = ["-Wa,-muse-unaligned-vector-move", "-DMS_WIN64="]
# Linked statically, so that the module needs no DLL but Python's and the system's.
WINDOWS_LIBRARIES = ["-static-libgcc", "-Wl,-Bstatic", "-lgomp", "-lpthread"]
UNSUPPORTED = (
    "ascan needs GCC or Clang, since its kernels use their vector extensions. On Windows, put "
    "MinGW-w64's gcc on PATH: MSYS2 has it as mingw-w64-ucrt-x86_64-gcc. MSVC cannot build it."
)
# Kept between builds, whichever temporary folder a build has.
OBJECTS = Path("build", "objects")


def files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("csrc").rglob(pattern))


def is_current(target: Path) -> bool:
    """Whether an object is newer than every file that the compiler read for it."""
    try:
        _, *sources = shlex.split(target.with_suffix(".d").read_text().replace("\\\n", " "))
        return all(os.path.getmtime(source) < target.stat().st_mtime for source in sources)
    except (OSError, ValueError):  # shlex refuses a path with an apostrophe
        return False


def architectures(compiler: list[str]) -> list[str]:
    """Those of a build for macOS, which may have several."""
    return [name for flag, name in itertools.pairwise(compiler) if flag == "-arch"]


def predefined_macros(compiler: list[str]) -> bytes:
    """The preprocessor takes one architecture only. Of several, that is x86-64 if it is there."""
    names = architectures(compiler)
    command = [word for word in compiler if word != "-arch" and word not in names]
    if names:
        command += ["-arch", "x86_64" if "x86_64" in names else names[0]]
    return subprocess.check_output([*command, "-dM", "-E", "-x", "c", os.devnull])


def instruction_sets(compiler: list[str]) -> dict[str, list[str]]:
    """The flags of each. For another architecture of the build they compile to unused code."""
    isas: dict[str, list[str]] = {"baseline": []}
    only_there = ["-Xarch_x86_64"] if len(set(architectures(compiler))) > 1 else []
    if b"__x86_64__" in predefined_macros(compiler):
        for isa, flags in X86_ISAS.items():
            isas[isa] = [word for flag in flags for word in (*only_there, flag)]
    return isas


class BuildCore(build_ext):
    @property
    def is_for_windows(self) -> bool:
        return self.plat_name.startswith("win")

    def finalize_options(self) -> None:
        super().finalize_options()
        if os.name == "nt":
            self.compiler = self.compiler or "mingw32"

    def run(self) -> None:
        compiler = shlex.split(os.environ.get("CC", "gcc"))[0]
        if os.name == "nt" and (self.compiler != "mingw32" or not shutil.which(compiler)):
            raise PlatformError(UNSUPPORTED)
        super().run()

    def get_ext_filename(self, fullname: str) -> str:
        """From 3.15, Python would name the platform too, and older ones would not find the file."""
        name = super().get_ext_filename(fullname)
        suffix = ".pyd" if self.is_for_windows else ".abi3.so"
        return re.sub(r"\.abi3(-[^/]*)?\.so$", suffix, name)

    def get_libraries(self, ext: Extension) -> list[str]:
        """On Windows, setuptools would tie the module to one version of Python."""
        if self.is_for_windows and ext.py_limited_api:
            return ["python3"]
        return [*super().get_libraries(ext), "m"]

    def build_extension(self, ext: Extension) -> None:
        macros = predefined_macros(self.compiler.compiler_so)
        if b"__GNUC__" not in macros:
            raise PlatformError(UNSUPPORTED)
        openmp = ["-fopenmp"] if self.finds_openmp() else []
        own = WINDOWS_FLAGS if self.is_for_windows else ["-fno-plt"] * (b"__ELF__" in macros)
        ext.extra_compile_args = [*FLAGS, *own]
        ext.extra_link_args = WINDOWS_LIBRARIES if self.is_for_windows else openmp
        isas = instruction_sets(self.compiler.compiler_so)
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
            flags = [
                "-Icsrc",
                *ext.extra_compile_args,
                *folder_flags.get(Path(source).parts[1], []),
            ]
            flags += VECTORISED if source.endswith("ops/lags.simd.c") else []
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


HAS_LIMITED_API = not sysconfig.get_config_var("Py_GIL_DISABLED")
MODULE = "csrc/python/module.c"
setup(
    ext_modules=[
        Extension(
            "ascan._core",
            sources=[MODULE, *(source for source in files("*.c") if source != MODULE)],
            depends=files("*.h"),
            include_dirs=["csrc", numpy.get_include()],
            py_limited_api=HAS_LIMITED_API,
        )
    ],
    cmdclass={"build_ext": BuildCore},
    options={"bdist_wheel": {"py_limited_api": "cp310"}} if HAS_LIMITED_API else {},
)
