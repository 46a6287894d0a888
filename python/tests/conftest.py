import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

import slm
from slm import _native, _plans

IS_THOROUGH = os.environ.get("SLM_TEST_THOROUGH") == "1"
SAMPLE_INTERVAL = 1 if IS_THOROUGH else 8

# Each new shape class costs a kernel compilation, so the examples are few and deterministic by default.
settings.register_profile(
    "slm",
    max_examples=int(os.environ.get("SLM_TEST_SHAPES", "12" if IS_THOROUGH else "2")),
    derandomize="SLM_TEST_SHAPES" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("slm")


def pytest_collection_modifyitems(items):
    """Runs one case in SAMPLE_INTERVAL of each `sampled` test. The native backend runs every case."""
    case_counts = Counter()
    for item in items:
        if item.get_closest_marker("sampled") and item.callspec.params.get("select_backend") != "native":
            if case_counts[item.function] % SAMPLE_INTERVAL:
                item.add_marker(pytest.mark.skip("it is slow and SLM_TEST_THOROUGH is not 1"))
            case_counts[item.function] += 1


@pytest.fixture(params=["kernels", "native"])
def select_backend(request):
    """Runs a test with the kernels at every size, and again with the native moves that small arrays use."""
    if request.param == "kernels":
        _native.context_force_device(_plans.get_host_context())
    yield
    slm.clear_cache()
