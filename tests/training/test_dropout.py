import pytest
import torch

from metaphorist_training.dropout import drop


def test_it_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = drop(torch.ones(301, 333), 0.2)
    assert kept.unique().tolist() == [0, 1.25]
    assert kept.mean() == pytest.approx(1, abs=0.01)


def test_masks_differ_from_call_to_call_and_follow_torchs_seed():
    def masks():
        torch.manual_seed(1)
        return [drop(torch.ones(64), 0.5).tolist() for _ in range(2)]

    first, second = masks()
    assert first != second
    assert masks() == [first, second]
