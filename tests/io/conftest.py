import pytest

from neotag.errors import naming_flags


@pytest.fixture(autouse=True, scope="module")
def messages_name_flags():
    """The tests of readers expect the command line's wording."""
    with naming_flags():
        yield
