"""The tutorial outside the checkout, with tare from the .deb and through FetchContent."""
import unittest

from checkout import make_repository
from harness import BUILD, needs_program
from tutorial import (FROM_CHECKOUT, FROM_PACKAGE, WITH_CMAKE, WITH_TOOL, TutorialTest,
                      tutorial_blocks)


class Tutorial(TutorialTest):
    def setUp(self):
        super().setUp()
        self.env["TARE_REPOSITORY"] = make_repository(self.dir / "repository").as_uri()

    @needs_program("dpkg-shlibdeps")
    def test_with_the_deb_and_then_with_only_the_library_fetched(self):
        self.run_program("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packages")
        [package] = self.dir.glob("packages/tare_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends").stdout
        for library in ("libc6", "libjson-c", "libyaml", "libncursesw", "libmicrohttpd",
                        "zlib1g", "libsqlite3", "libpcre2", "libicu"):
            self.assertIn(library, depends)
        self.assertNotIn("-dev", depends)

        # Unpacked and not installed, so that the test needs no root and leaves nothing behind.
        self.run_program("dpkg-deb", "--extract", package, "root")
        prefix = self.dir / "root/usr"
        self.assertRegex((prefix / "share/doc/tare/copyright").read_text(),
                         "(?s)^MIT License.*libiberty")
        [pkgconfig] = prefix.glob("lib*/**/pkgconfig")
        # The library must build with none of the tool's dependencies, and with no C++.
        bare = self.write("bare.cmake", "set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)\n")
        self.env.update(PATH=f"{prefix}/bin:{self.env['PATH']}", PKG_CONFIG_LIBDIR=str(pkgconfig),
                        PKG_CONFIG_PATH="", CMAKE_TOOLCHAIN_FILE=str(bare), CXX="absent")
        self.follow([(language, text.replace("=/usr/", f"={prefix}/"))
                     for language, text in tutorial_blocks(FROM_CHECKOUT, WITH_TOOL)])

    def test_with_the_tool_and_the_library_fetched(self):
        [project] = [text for language, text in tutorial_blocks() if language == "cmake"]
        self.write("CMakeLists.txt", project)
        self.write("main.c", "int main(void) { return 0; }\n")
        self.write("find.c", "")
        self.run_program("cmake", "-B", "out", "-G", "Ninja")
        _, commands = tutorial_blocks()[-1]
        done = self.run_program("bash", "-ec", f"{commands}command -v tare", timeout=450)
        self.assertEqual(done.stdout.splitlines()[-1], str(self.dir / "out/_deps/tare-build/tare"))
        (self.dir / "build").symlink_to("out/_deps/tare-build")
        (self.dir / "packaging").symlink_to("out/_deps/tare-src/packaging")
        self.follow(tutorial_blocks(FROM_PACKAGE, WITH_CMAKE, WITH_TOOL))


if __name__ == "__main__":
    unittest.main()
