import pytest

from handout.rebuild import EPOCHS_BY_DATASET


@pytest.fixture
def small_data_only(handout_directory):
    """Make commands that run in this process skip the large data, which is slow."""
    epoch_count = EPOCHS_BY_DATASET.pop("large")
    yield
    EPOCHS_BY_DATASET["large"] = epoch_count
