"""How the tests start kernels: quickly, and each at an address of its own."""

import nbval.kernel
import pytest
from jupyter_client import launcher
from jupyter_client.manager import KernelManager
from jupyter_client.provisioning import local_provisioner

from booktools import forking
from booktools.notebooks import kernel_address

# nbval has no option for the address.
nbval.kernel.KernelManager = lambda **options: KernelManager(**options, **kernel_address())
if forking.CAN_FORK:
    local_provisioner.launch_kernel = forking.launch_kernel


@pytest.fixture
def real_kernels(monkeypatch):
    """Start kernels as users do, for a test of what becomes of their processes."""
    monkeypatch.setattr(local_provisioner, "launch_kernel", launcher.launch_kernel)
