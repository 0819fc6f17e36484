"""Give each of nbval's kernels an address of its own, for which nbval has no option."""

import nbval.kernel
from jupyter_client.manager import KernelManager

from booktools.notebooks import kernel_address

nbval.kernel.KernelManager = lambda **options: KernelManager(**options, **kernel_address())
