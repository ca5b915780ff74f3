"""Builds the C core. Each csrc/**/*.simd.c is compiled once for every instruction set.

CC, CFLAGS and LDFLAGS work as usual. ASCAN_OPENMP=0 builds without OpenMP.
"""

import os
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
    "-O3",
    "-g0",
    "-fno-fast-math",
    "-ffp-contract=off",
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
]


# The operations gain nothing from -O3 but a longer build.
UNROLLED_BY_HAND = ["-O2"]


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path("csrc").rglob(pattern))


class BuildCore(build_ext):
    def build_extension(self, ext: Extension) -> None:
        openmp = ["-fopenmp"] if self.finds_openmp() else []
        ext.extra_link_args += openmp
        isas = {"baseline": [], **(X86_ISAS if self.targets_x86() else {})}
        module, *others = ext.sources
        units = [
            (source, "common", openmp if "parallel" in source else [])
            for source in others
            if ".simd." not in source
        ]
        units += [
            (
                source,
                isa,
                [f"-DISA={isa}", *flags, *(UNROLLED_BY_HAND if "/ops/" in source else [])],
            )
            for source in others
            if ".simd." in source
            for isa, flags in isas.items()
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            ext.extra_objects = list(pool.map(lambda unit: self.compile_unit(ext, *unit), units))
        # setuptools compiles the one source that is left, and links if any object is newer.
        ext.sources, ext.depends = [module], ext.depends + ext.extra_objects
        super().build_extension(ext)

    def compile_unit(self, ext: Extension, source: str, folder: str, flags: list[str]) -> str:
        (compiled,) = self.compiler.compile(
            [source],
            output_dir=os.path.join(self.build_temp, folder),
            macros=ext.define_macros,
            include_dirs=ext.include_dirs,
            extra_postargs=ext.extra_compile_args + flags,
        )
        return compiled

    def targets_x86(self) -> bool:
        command = [*self.compiler.compiler_so, "-dM", "-E", "-x", "c", os.devnull]
        return b"__x86_64__" in subprocess.check_output(command)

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
            define_macros=[("Py_LIMITED_API", "0x030A0000")],
            extra_compile_args=FLAGS,
            libraries=["m"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildCore},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
