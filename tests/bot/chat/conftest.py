import pytest


@pytest.fixture(params=["slack-socket", "teams"])
def platform(request):
    """Each scenario runs on both, unless it is marked `everywhere` or `only_slack`."""
    return request.param
