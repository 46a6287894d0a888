// Runs or compiles every code block of the README and the docs, and checks every relative link.
#include <glob.h>

#include "support.h"

#define COMPILE_C "cc -Wall -Werror -I\"$TOP/include\" -x c snippet "

static void check_snippet(const char *page, const char *language, const char *text)
{
    print_message("%s: %.*s\n", page, (int)strcspn(text, "\n"), text);
    write_text_file("snippet", text);
    if (strcmp(language, "sh") == 0) {
        // Skip `make verify`, which runs this test. `sh -e` ignores the status of `! command`, so add an explicit exit.
        if (strncmp(text, "make verify", strlen("make verify")) != 0)
            assert_shell(0, "", "sed 's/^! .*/& || exit/' snippet >script && sh -e script");
        return;
    }
    if (strcmp(language, "python") == 0) {
        assert_shell(0, "", "PYOPENCL_CTX=portable \"$SLM_BUILD/venv/bin/python\" snippet");
        return;
    }
    assert_string_equal(language, "c");
    if (strstr(text, "<slm/device.h>"))
        assert_shell(0, "", "clang -x cl -cl-std=CL1.2 -Wall -Werror -fsyntax-only -I\"$TOP/include\" snippet");
    else if (strstr(text, "\"cli/cli.h\""))
        assert_shell(0, "", COMPILE_C "-I\"$TOP/host\" -I\"$TOP/tools\" -I\"$TOP\" -fsyntax-only");
    else if (strstr(text, "main("))
        assert_shell(0, "", COMPILE_C "-x none \"$SLM_BUILD/libslm.a\" -lOpenCL && ./a.out");
    else
        assert_shell(0, "", COMPILE_C "-fsyntax-only");
}

TEST(test_snippets_compile_and_run)
{
    glob_t pages;
    size_t count = 0;
    assert_shell(0, "", "mkdir pages && cp \"$TOP/README.md\" \"$TOP\"/docs/*.md pages && ln -s \"$TOP/examples\" .");
    assert_int_equal(glob("pages/*", 0, nullptr, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        char *const text = read_file(pages.gl_pathv[i], nullptr);
        for (char *fence = text, *end; (fence = strstr(fence, "\n```")); fence = end + 4) {
            char *const language = fence + 4, *const body = strchr(language, '\n') + 1;
            body[-1] = '\0';
            assert_non_null(end = strstr(body, "\n```"));
            end[1] = '\0';
            // A block without a language tag is a diagram or sample output.
            if (*language)
                check_snippet(pages.gl_pathv[i], language, body);
            count += *language != '\0';
        }
        free(text);
    }
    globfree(&pages);
    assert_true(count >= 20);
}

TEST(test_links_resolve)
{
    assert_shell(0, "tutorial.md",
                 "cd \"$TOP\" && for page in README.md docs/*.md; do for link in $(grep -o '](\\([^)]*\\))' $page | "
                 "sed 's/^](//; s/)$//; /^http/d'); do "
                 "echo $page $link; file=$(dirname $page)/${link%%%%#*}; case $link in '#'*) file=$page; esac; test -e "
                 "$file || exit; "
                 "case $link in *#*) sed -n 's/^##* //p' $file | tr 'A-Z ' a-z- | tr -d \"',\" | grep -qx -- "
                 "\"${link#*#}\" || exit; esac; done; done");
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
