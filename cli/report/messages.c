#include "cli/report/report.h"

const char *report_format_date(const report_t *report)
{
    char day[11], time[6];
    return sscanf(report->date, "%10[0-9-]T%5[0-9:]", day, time) == 2 ? pool_format("%s %s UTC", day, time) : "";
}

const char *report_format_verify_result(const report_t *report)
{
    auto const verify = &report->verify;
    const size_t errors = report->error_count;
    if (!verify->has_run)
        return "The cases of verify could not run.";
    return pool_format("slm verify%s%s: %.0f passed, %.0f failed%s.%s", verify->is_full ? " --full" : "",
                       verify->filter ? pool_format(" --filter %.96s", verify->filter) : "", verify->passed,
                       verify->failed, verify->skipped > 0 ? pool_format(", %.0f skipped", verify->skipped) : "",
                       errors > 0 ? pool_format(" %zu measurement%s failed.", errors, errors == 1 ? "" : "s") : "");
}

const char *report_format_cluster_result(const report_t *report)
{
    const char *counts = "";
    for (report_status status = 0; status <= REPORT_CORRECT; status++) {
        size_t count = 0;
        FOR_EACH(rank, report->ranks)
            count += rank->status == status;
        if (count > 0)
            counts = pool_format("%s%s%zu %s", counts, *counts ? ", " : "", count, report_status_names[status]);
    }
    return pool_format("%zu devices: %s.", report->ranks.count, counts);
}

const char *report_format_load(const report_t *report)
{
    const double iqr = report->median_relative_iqr, load = report->other_load;
    return pool_format("%s%s", iqr >= 0 ? pool_format("The median spread is %.0f%%. ", 100 * iqr) : "",
                       load >= 0 ? pool_format("Others used %.0f%% of the cores.", 100 * load) : "");
}

const char *report_format_measured_banks(const report_t *report)
{
    const bank_geometry measured = report->banks.measured;
    if (measured.banks == 0)
        return report->banks.is_measured ? "no banks seen" : "not measured";
    return pool_format("%zu banks of %zu bytes", measured.banks, measured.bank_bytes);
}

const char *report_format_listed_banks(const report_t *report)
{
    auto const listed = report->banks.listed.banks;
    if (!report->banks.is_listed)
        return "no row for this device";
    return pool_format("%zu banks of %zu bytes", listed.banks, listed.bank_bytes);
}

const char *report_format_bank_comparison(const report_t *report)
{
    const char *const outcome = report->banks.match ? ": they agree" : ": they disagree";
    return pool_format("slm's table has %s%s", report_format_listed_banks(report),
                       report->banks.is_measured && report->banks.is_listed ? outcome : "");
}
