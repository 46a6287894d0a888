// Tests the release archives, the installation, the Debian package and the CMake integration.
#include "support.h"

#define MAKE "MAKEFLAGS= make -s -j2 "

// Asserts that the executable at `slm_path` finds its OpenCL layer and its rewriter.
static void assert_check_detects_race(const char *slm_path)
{
    assert_shell(1,
                 "reverse.cl:5: ", "\"%s\" check -- \"$SLM_BUILD/tests/opencl_program\" reverse -DBARRIER=", slm_path);
}

TEST(test_archive_is_relocatable_and_self_contained)
{
    assert_shell(0, "4 passed, 0 failed",
                 "tar xzf $SLM_BUILD/slm-*-linux-*.tar.gz && mv slm-* 'moved here' && "
                 "'moved here/bin/slm' verify --filter core/gather/int/8x3");
    assert_shell(0, "4\n",
                 "LD_DEBUG=libs 'moved here/bin/slm' devices 2>&1 | grep -c 'calling init: .*moved here/lib/'");
    assert_check_detects_race("moved here/bin/slm");
    assert_shell(3, "[mine]",
                 "LD_LIBRARY_PATH=mine 'moved here/bin/slm' check -- sh -c 'echo [$LD_LIBRARY_PATH]; exit 3'");
}

TEST(test_library_exports_only_public_symbols)
{
    assert_shell(0, "slm_plan_run",
                 "for name in $(nm -D --defined-only $SLM_BUILD/libslm.so | cut -d' ' -f3); do echo $name;"
                 "grep -q \"[ *]$name(\" \"$TOP\"/include/slm/host/*.h || exit 1; done");
}

TEST(test_make_reports_missing_packages)
{
    assert_shell(2, "Missing packages: libjansson-dev",
                 "echo '#error' >jansson.h; ln -s \"$PWD\" /tmp/slm-include-$$; "
                 "MAKEFLAGS= make -s -C \"$TOP\" BUILD=/tmp/slm-include-$$/build CPPFLAGS=-I/tmp/slm-include-$$; "
                 "status=$?; rm /tmp/slm-include-$$; exit $status");
}

// Asserts that configuring with CC=`compiler` fails with `message`. No runtime libraries of `compiler` are needed.
static void assert_compiler_is_rejected(const char *compiler, const char *message)
{
    assert_shell(0, message,
                 "! CC='%s' cmake --fresh -S \"$TOP\" -B rejected -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
                 compiler);
}

TEST(test_unsupported_hosts_and_compilers_are_rejected)
{
    assert_compiler_is_rejected("clang --target=i386-linux-gnu", "needs a 64-bit, little-endian host");
    assert_compiler_is_rejected("clang --target=s390x-linux-gnu", "needs a 64-bit, little-endian host");
    assert_compiler_is_rejected("gcc -w -U__GNUC__ -D__GNUC__=15", "needs GCC 16 or Clang 22");
}

TEST(test_make_prints_commands_only_if_verbose)
{
#define MAKE_ONE_OBJECT(flags)                                                                       \
    "build=$(mktemp -d) && MAKEFLAGS= make --no-print-directory -C \"$TOP\" " flags " BUILD=$build " \
    "$build/host/CMakeFiles/slm_base.dir/base/error.c.o && rm -r $build"
    assert_null(strstr(assert_shell(0, "Building C object", MAKE_ONE_OBJECT("V=")), " -c "));
    assert_shell(0, "/host/base/error.c\n", MAKE_ONE_OBJECT("V=1"));
}

// Builds examples/planar.c with the shared and the static library, in a CMake project that runs `import_commands`.
static void build_cmake_project(const char *import_commands, const char *options)
{
    char project[1024];
    snprintf(project, sizeof project,
             "cmake_minimum_required(VERSION 4.4)\nproject(user C)\n%s\nforeach(kind slm static)\n"
             "add_executable(${kind} planar.c)\ntarget_link_libraries(${kind} slm::${kind})\nendforeach()\n"
             "file(GENERATE OUTPUT include_directory CONTENT \"${slm_INCLUDE_DIR}\")\n",
             import_commands);
    write_text_file("CMakeLists.txt", project);
    assert_shell(0, "planar: right\nplanar: right",
                 "cp \"$TOP/examples/planar.c\" . && rm -rf user && cmake -B user %s && "
                 "MAKEFLAGS= cmake --build user -j2 && user/slm && user/static",
                 options);
    assert_shell(0, "push_macro", "head \"$(cat user/include_directory)/slm/device/hide_names.h\"");
}

TEST(test_fetch_content_needs_no_cli_dependencies)
{
    skip_unless_thorough();
    assert_shell(0, "",
                 "mkdir -p broken && for name in jansson csv mxml cmocka; do echo '#error' >broken/$name.h; done");
    assert_shell(0, "", "ln -s \"$TOP\" \"it's slm\"");
    build_cmake_project("include(FetchContent)\nFetchContent_Declare(slm SOURCE_DIR \"${CMAKE_SOURCE_DIR}/it's slm\")\n"
                        "FetchContent_MakeAvailable(slm)",
                        "\"-DCMAKE_C_FLAGS=-I'$PWD/broken'\"");
}

// Runs the command installed under `prefix`, and builds programs with the installed headers and libraries.
static void assert_installation_works(const char *prefix, const char *libdir)
{
    setenv("ROOT", prefix, 1);
    setenv("LIB", libdir, 1);
    assert_shell(0, "adbecf", "printf abcdef | \"$ROOT/bin/slm\" reshuffle gather --type u8 --lanes 2 --stride 3 - -");
    assert_check_detects_race("$ROOT/bin/slm");
    assert_shell(0, "Library soname: [libslm.so.", "readelf -d \"$ROOT/$LIB/libslm.so\"");
    assert_shell(0, "", "clang -x cl -cl-std=CL1.2 -fsyntax-only -I\"$ROOT/include\" \"$TOP/examples/transpose.cl\"");
    build_cmake_project("find_package(slm 0.1 REQUIRED)", "-DCMAKE_PREFIX_PATH=\"$PWD/$ROOT\"");
    assert_shell(1, "", "grep -r 'a clone' \"$ROOT/bin\" \"$ROOT/lib\"");
}

TEST(test_clone_installs_packages_and_uninstalls)
{
    skip_unless_thorough();
    assert_shell(0, "",
                 "mkdir origin && tar -C \"$TOP\" --exclude=./build --exclude='./.?*' --exclude='*_names.h' -c . | "
                 "tar -C origin -x && cd origin && git init -q && git add . && "
                 "git -c user.name=test -c user.email=test@localhost commit -qm test && git clone -q \"file://$PWD\" "
                 "\"../a clone\" && cd .. && rm -rf origin");
    assert_shell(0, "",
                 "top=$PWD && cd *clone && export CC=clang-22 CFLAGS='-O1 -g -Werror' && " MAKE
                 "install PREFIX=\"$top/a prefix\" && diff -r include \"$top/a prefix/include\" && " MAKE
                 "deb && mv build/*.deb .. && " MAKE
                 "install DESTDIR=\"$top/staged\" && test -x \"$top/staged/usr/local/bin/slm\" && " MAKE
                 "uninstall DESTDIR=\"$top/staged\" && cd .. && rm -rf *clone");
    assert_shell(0, "0 left", "echo $(find staged ! -type d -o -name slm | wc -l) left");

    assert_installation_works("a prefix", "lib");
    assert_shell(0, "planar: right",
                 "eval cc planar.c $(PKG_CONFIG_PATH='a prefix/lib/pkgconfig' pkg-config --cflags --libs slm) && "
                 "LD_LIBRARY_PATH='a prefix/lib' ./a.out");
    assert_shell(0, ".SS slm spatter\n.nf\n\\&Usage: slm spatter", "cat 'a prefix/share/man/man1/slm.1'");
    assert_shell(0, "verify --full --filter gfx950 stride",
                 "bash -c '. \"a prefix/share/bash-completion/completions/slm\"; for line in \"slm ver\" \"slm verify "
                 "--fu\" \"slm verify --fi\" \"slm banks --target gfx95\" \"slm bench str\"; do "
                 "COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _slm slm \"\" ${COMP_WORDS[COMP_CWORD - "
                 "1]}; printf \"%%s \" ${COMPREPLY[@]}; done'");

    assert_shell(0, "libjansson4", "dpkg -x slm_*.deb unpacked && dpkg -f slm_*.deb Depends");
    const char *const libdir = assert_shell(0, "", "printf lib/%%s $(dpkg-architecture -qDEB_HOST_MULTIARCH)");
    assert_installation_works("unpacked/usr", libdir);
}

TEST(test_host_header_is_self_contained)
{
    const char *const compilers[] = {"gcc -x c -std=c11", "clang -x c -std=c11", "g++ -x c++ -std=c++11",
                                     "clang++ -x c++ -std=c++17"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        assert_shell(
            0, "",
            "echo '#include <slm/slm.h>\nvoid f(void) { clCreateCommandQueueWithProperties(NULL, NULL, NULL, NULL); "
            "clCreateCommandQueue(NULL, NULL, 0, NULL); }' | %s -Wall -Wextra -Wconversion -pedantic -Werror "
            "-fsyntax-only -I\"$TOP/include\" -",
            compilers[i]);
}

// A new member can fit in a struct's padding, so the checksum covers the type definitions rather than their sizes.
TEST(test_soname_matches_public_type_checksum)
{
    assert_shell(
        0, "",
        "line=\"$(readlink \"$SLM_BUILD/libslm.so\") $(cat \"$TOP\"/include/slm/host/*.h | "
        "gcc -w -fpreprocessed -dD -E -P - | sed 's/ SLM_NODISCARD {/ {/' | "
        "sed -n '/^typedef .*}.*;$/{p;d}; /^#define SLM_MAX/p; /^typedef .*{$/,/^}/p' | tr -d ' \\n' | cksum)\"; echo "
        "\"tests/abi.txt needs a new soname with: $line\"; "
        "test \"$(tail -n 1 \"$TOP/tests/abi.txt\")\" = \"$line\" && test -z \"$(cut -d' ' -f1 \"$TOP/tests/abi.txt\" "
        "| sort | uniq -d)\"");
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
