// Tests that checked mode expands -D options like the driver. Drivers differ, so drivers.sh runs this test on each.
#include "runtime/context.h"
#include "support.h"

// The kernel returns the expansion of the expression as a string, so the macros need not expand to valid code.
static const char source_format[] = "#define STRINGIFY(tokens...) #tokens\n"
                                    "#define EXPAND(tokens...) STRINGIFY(tokens)\n"
                                    "#undef REDEFINED\n"
                                    "#define REDEFINED in_source\n"
                                    "constant char expansion[] = EXPAND(%s);\n"
                                    "kernel void k(global char *text)\n"
                                    "{\n"
                                    "    for (uint i = 0; i < sizeof expansion; i++)\n"
                                    "        text[i] = expansion[i];\n"
                                    "}\n";

enum { MAX_TEXT_BYTES = 16384 };

// Returns false if the driver rejects the options.
static bool expand_macros(const char *options, const char *expression, bool checked, char text[MAX_TEXT_BYTES])
{
    char source[1024];
    snprintf(source, sizeof source, source_format, expression);
    const slm_kernel_params params = {source, .options = options, .checked = checked};
    slm_kernel *kernel = nullptr;
    if (!checked && slm_kernel_create(context, &params, &kernel) == SLM_ERR_BUILD)
        return false;
    slm_kernel_destroy(kernel);
    memset(text, 0, MAX_TEXT_BYTES);
    slm_report report = {};
    assert_ok(launch_on_buffer(&params, (slm_launch_params){{1}, {1}, .report = &report}, text, MAX_TEXT_BYTES));
    if (checked && !has_full_coverage(&report))
        fail_msg("coverage is incomplete with the options %s: %s", options, report.coverage.text);
    return true;
}

// Returns the driver's expansion of `expression`, or NULL if the driver rejects `options`.
static const char *assert_same_expansion(const char *options, const char *expression)
{
    static char expected[MAX_TEXT_BYTES], actual[MAX_TEXT_BYTES];
    skip_without_checked_mode();
    if (!expand_macros(options, expression, false, expected)) {
        print_message("The driver rejects the options %.200s\n", options);
        return nullptr;
    }
    expand_macros(options, expression, true, actual);
    assert_string_equal(actual, expected);
    return expected;
}

TEST(test_unquoted_definitions)
{
    const char *const expansion = assert_same_expansion(
        "-DONE -D EMPTY= -DLIST=1,2 -DTWICE=1 -DTWICE=2 -DREDEFINED=1 -DINDIRECT=REDEFINED -DSELF=SELF+1 -Dout=sin",
        "ONE [EMPTY] LIST TWICE INDIRECT SELF UNDEFINED");
    assert_non_null(expansion);
    assert_string_equal(expansion, "1 [] 1,2 2 in_source SELF+1 UNDEFINED");
}

TEST(test_function_like_definitions)
{
    assert_same_expansion("-DADD(a,b)=a+b -DPASTE(a,b)=x##a##b##y -DQUOTE(a)=#a -DNONE()=0 -DREST(a,...)=__VA_ARGS__",
                          "ADD(1, 2) PASTE(3, 4) QUOTE(5) NONE() REST(6, 7, 8) ADD");
}

TEST(test_quoted_definitions)
{
    static const char *const options[] = {
        "-DA=\"0\" -DB=\"(4 + 4)\"",
        "-D \"A=1 + 2\" -D B=\"\" -DC=x\"y z\"",
        "-DA='a' -DB=\\\"text\\\"",
        "-DA=1\\ +\\ 2",
        "\"-DA=1 + 2\"",
        "-DA=\"1 -DB=2\" -DC=3",
        "-DA=1\t-DB=2\n-DC=3",
        "-DA=1 -UA -DB=2",
    };
    for (size_t i = 0; i < (is_thorough() ? COUNT_OF(options) : 3); i++)
        assert_same_expansion(options[i], "[A] [B] [C]");
}

TEST(test_spaces_in_nested_and_single_quotes)
{
    skip_unless_thorough();
    skip_if(strstr(context->device.platform, "Oclgrind"), "Oclgrind 21.10 crashes in clBuildProgram on these options");
    assert_same_expansion("-DA=\"\\\"two words\\\"\"", "A");
    assert_same_expansion("-DA='1 + 2'", "A");
}

TEST(test_long_definition)
{
    skip_unless_thorough();
    char options[10000] = "-DA=0";
    for (size_t length = strlen(options); length + 2 < sizeof options; length += 2)
        memcpy(options + length, "+1", sizeof "+1");
    assert_same_expansion(options, "A");
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
