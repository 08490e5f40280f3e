import pytest
import torch


@pytest.mark.cuda
def test_the_card_or_its_stand_in_keeps_cudas_rules():
    there, here = torch.arange(3, device="cuda"), torch.arange(3)
    assert (there[here] * here[1]).is_cuda
    assert there.new_zeros(2).device == torch.device("cuda", 0)
    assert there.cpu().numpy().tolist() == [0, 1, 2]
    for fault in (there.numpy, lambda: there + here, lambda: here[there], lambda: there.index_select(0, here)):
        with pytest.raises((RuntimeError, TypeError)):
            fault()
