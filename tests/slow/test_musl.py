"""libtare and its unit tests on musl, built with no CMake, as docs/segment.md says."""
import platform
import unittest

from harness import SOURCE, TareTest, needs_program

FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{SOURCE}/include",
         f"-I{SOURCE}/lib"]
# The stand-in for cmocka, and the kernel's headers, which Debian's musl lacks.
TEST_FLAGS = [f"-I{SOURCE}/tests/arm64", f"-I{SOURCE}/tests", "-idirafter", "/usr/include",
              "-idirafter", f"/usr/include/{platform.machine()}-linux-gnu"]

HOST = """#include <dlfcn.h>
#include <stdbool.h>
int main(void)
{
    void *library = dlopen("./libtare.so", RTLD_NOW);
    return !library || !((bool (*)(void))dlsym(library, "tare_segment_check"))();
}
"""


@needs_program("musl-gcc")
class Musl(TareTest):
    def test_the_library_passes_its_tests(self):
        # One object for each source, so that a test may bring its own table of probes.
        objects = []
        for source in sorted(SOURCE.glob("lib/**/*.c")):
            objects.append(f"{source.parent.name}_{source.stem}.o")
            self.run_program("musl-gcc", *FLAGS, "-O2", "-fPIC", "-fvisibility=hidden", "-c",
                             source, "-o", objects[-1])
        self.run_program("ar", "rcs", "libtare.a", *objects)
        self.run_program("musl-gcc", "-shared", *objects, "-o", "libtare.so")
        self.write("host.c", HOST)
        self.run_program("musl-gcc", "host.c", "-o", "host")
        self.run_program(self.dir / "host")

        sources = sorted(SOURCE.glob("tests/lib/test_*.c"))
        self.assertGreater(len(sources), 10)
        for source in sources:
            with self.subTest(source.name):
                self.run_program("musl-gcc", *FLAGS, *TEST_FLAGS, "-O1", source, "libtare.a",
                                 "-lm", "-o", source.stem)
                self.run_program(self.dir / source.stem, timeout=200)


if __name__ == "__main__":
    unittest.main()
